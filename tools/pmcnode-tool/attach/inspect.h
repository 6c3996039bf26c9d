/* SPDX-License-Identifier: GPL-2.0 */
/* What can be learnt of another process without changing it. None of it is trusted. */
#ifndef ATTACH_INSPECT_H
#define ATTACH_INSPECT_H

#include "elf_image.h"
#include "measure/process.h"

/* Of &struct elf_image, in the order of their loading. */
GArray *inspect_images(pid_t pid, GError **error);

/* Where an object whose path matches the regular expression @object has that code, or 0. */
uintptr_t inspect_find_code(pid_t pid, const char *object, const void *bytes, size_t size);

/* The string at @address, cut at @size - 1 bytes. */
char *inspect_string(pid_t pid, uintptr_t address, size_t size);

/* Sets @error to say why the tool may not trace @pid, and returns false. */
bool fail_to_trace(pid_t pid, GError **error);

/* Whether its filters would let it live with the adapter. The caller has stopped @tid. */
bool check_seccomp(pid_t pid, pid_t tid, GError **error);

#endif /* ATTACH_INSPECT_H */
