/* SPDX-License-Identifier: GPL-2.0 */
/* What user space maps of the device. */
#ifndef PMCNODE_MAPPING_H
#define PMCNODE_MAPPING_H

#include <linux/fs.h>

#include "common.h"

/**
 * struct mapper - the mappings of one open file
 * @ref: held by the file, and by the graph that it registered
 * @space: the file's own, so that emptying a mapping touches no other file's
 * @scratch: what a writable mapping shows where nothing else is
 * @filling: keeps a fault from putting a page where mapping_fill() is about to
 * @lock: over the next three
 * @mm: the address space of the program that registered, or NULL
 * @slots: where that program mapped the slots
 * @on_unmap: queued when it no longer does
 * @unmapped: that has happened, so the program has ended
 */
struct mapper {
	struct kref ref;
	struct address_space space;
	struct page *scratch;
	struct mutex filling;	/* see above */
	spinlock_t lock;	/* see above */
	struct mm_struct *mm;
	unsigned long slots;
	struct work_struct *on_unmap;
	bool unmapped;
};

/**
 * struct mapping - an area that the user mapped, and that we put pages into
 * @mapper: of the file that was mapped
 * @mm: the user's address space
 * @address: where the user says that it is
 * @size: in bytes
 * @writable: by the user
 * @offset: in the file, from mapping_bind()
 */
struct mapping {
	struct mapper *mapper;
	struct mm_struct *mm;
	unsigned long address;
	size_t size;
	bool writable;
	loff_t offset;
};

/* By CPU. Each is written only by its own CPU, with interrupts off. */
extern struct pmcnode_slot *pmcnode_slots;

int pmcnode_mapping_init(void);
void pmcnode_mapping_exit(void);

struct mapper *mapper_new(struct inode *inode);
void mapper_put(struct mapper *mapper);
int mapper_mmap(struct file *file, struct vm_area_struct *vma);
int mapper_bind_slots(struct mapper *mapper, unsigned long slots,
		      struct work_struct *on_unmap);
void mapper_unbind_slots(struct mapper *mapper);

int mapping_bind(struct mapping *mapping);
void mapping_clear(const struct mapping *mapping, size_t start, size_t size);
int mapping_fill(const struct mapping *mapping, size_t start,
		 struct page **pages, unsigned long count);

#endif /* PMCNODE_MAPPING_H */
