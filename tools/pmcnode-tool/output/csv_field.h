/* SPDX-License-Identifier: GPL-2.0 */
/* Users' text in CSV. */
#ifndef OUTPUT_CSV_FIELD_H
#define OUTPUT_CSV_FIELD_H

#include "util/util.h"

/* Adds @text, made printable, as a field that no spreadsheet will evaluate. */
void csv_append_field(GString *line, char separator, const char *text);

#endif /* OUTPUT_CSV_FIELD_H */
