// SPDX-License-Identifier: GPL-2.0
/*
 * There are two kinds of mapping: the slots, which carry the right to rdpmc,
 * and areas that are empty until an ioctl names them.
 *
 * Pages go in ahead of use, so that a bracket never faults, and each page
 * table entry holds its page, so that no mapping outlives its memory. Where
 * nothing has been put, an area reads as zero, which means "off", and writes
 * go to a scratch page. That is all that the child of a fork sees.
 */

#include "mapping.h"

#include <linux/sched/mm.h>
#include <linux/vmalloc.h>

#include "cpu.h"

#define MAPPING_FLAGS	(VM_MIXEDMAP | VM_IO | VM_DONTEXPAND | VM_DONTDUMP | \
			 VM_WIPEONFORK)

static_assert(PAGE_SIZE == PMCNODE_PAGE_SIZE);

struct pmcnode_slot *pmcnode_slots;
static struct page *blank_page;

static size_t slots_size(void)
{
	return PAGE_ALIGN(nr_cpu_ids * sizeof(*pmcnode_slots));
}

/* The caller makes @space the file's f_mapping. */
struct mapper *mapper_new(struct inode *inode)
{
	struct mapper *mapper = kzalloc(sizeof(*mapper), GFP_PMCNODE);

	if (!mapper)
		return NULL;
	mapper->scratch = alloc_page(GFP_MAPPED);
	if (!mapper->scratch) {
		kfree(mapper);
		return NULL;
	}
	kref_init(&mapper->ref);
	spin_lock_init(&mapper->lock);
	mutex_init(&mapper->filling);
	address_space_init_once(&mapper->space);
	mapper->space.host = inode;
	mapper->space.a_ops = &empty_aops;
	return mapper;
}

static void mapper_free(struct kref *ref)
{
	struct mapper *mapper = container_of(ref, struct mapper, ref);

	put_page(mapper->scratch);
	mutex_destroy(&mapper->filling);
	kfree(mapper);
}

void mapper_put(struct mapper *mapper)
{
	kref_put(&mapper->ref, mapper_free);
}

static struct mapper *mapper_of(const struct vm_area_struct *vma)
{
	return container_of(vma->vm_file->f_mapping, struct mapper, space);
}

static vm_fault_t on_fault(struct vm_fault *vmf)
{
	bool writable = vmf->vma->vm_flags & VM_MAYWRITE;
	struct mapper *mapper = mapper_of(vmf->vma);
	vm_fault_t result;

	mutex_lock(&mapper->filling);
	result = vmf_insert_page(vmf->vma, vmf->address,
				 writable ? mapper->scratch : blank_page);
	mutex_unlock(&mapper->filling);
	return result;
}

static int refuse_split(struct vm_area_struct *vma, unsigned long address)
{
	return -EINVAL;
}

static int refuse_move(struct vm_area_struct *vma)
{
	return -EINVAL;
}

static const struct vm_operations_struct area_ops = {
	.fault = on_fault,
	.may_split = refuse_split,
	.mremap = refuse_move,
};

static void slots_open(struct vm_area_struct *vma)
{
	cpus_grant_rdpmc(vma->vm_mm, true);
}

/* A child may hold the file for ever, so this is how we see a program end. */
static void slots_close(struct vm_area_struct *vma)
{
	struct mapper *mapper = mapper_of(vma);

	cpus_grant_rdpmc(vma->vm_mm, false);

	spin_lock(&mapper->lock);
	if (mapper->mm == vma->vm_mm && mapper->slots == vma->vm_start) {
		WRITE_ONCE(mapper->unmapped, true);
		queue_work(pmcnode_wq, mapper->on_unmap);
	}
	spin_unlock(&mapper->lock);
}

static const struct vm_operations_struct slots_ops = {
	.open = slots_open,
	.close = slots_close,
	.fault = on_fault,
	.may_split = refuse_split,
	.mremap = refuse_move,
};

static int slots_mmap(struct vm_area_struct *vma)
{
	size_t at;
	int err;

	for (at = 0; at < slots_size(); at += PAGE_SIZE) {
		err = vm_insert_page(vma, vma->vm_start + at,
				     vmalloc_to_page((u8 *)pmcnode_slots + at));
		if (err)
			return err;
	}
	vma->vm_ops = &slots_ops;
	slots_open(vma);
	return 0;
}

int mapper_mmap(struct file *file, struct vm_area_struct *vma)
{
	unsigned long size = vma->vm_end - vma->vm_start;
	bool writable = vma->vm_flags & VM_WRITE;

	if (!(vma->vm_flags & VM_MAYSHARE) || vma->vm_flags & VM_EXEC)
		return -EINVAL;
	vm_flags_mod(vma, MAPPING_FLAGS,
		     VM_MAYEXEC | (writable ? VM_NONE : VM_MAYWRITE));

	if (vma->vm_pgoff == PMCNODE_OFF_SLOTS >> PAGE_SHIFT) {
		if (writable)
			return -EACCES;
		return size == slots_size() ? slots_mmap(vma) : -EINVAL;
	}
	if (vma->vm_pgoff < PMCNODE_OFF_WINDOW >> PAGE_SHIFT ||
	    vma->vm_pgoff > (MAX_LFS_FILESIZE - size) >> PAGE_SHIFT ||
	    size > PMCNODE_RECORDS_SIZE)
		return -EINVAL;
	vma->vm_ops = &area_ops;
	return 0;
}

static struct vm_area_struct *own_vma(const struct mapper *mapper,
				      struct mm_struct *mm,
				      unsigned long address,
				      const struct vm_operations_struct *ops)
{
	struct vm_area_struct *vma = find_vma(mm, address);

	if (!vma || vma->vm_ops != ops || vma->vm_start != address ||
	    mapper_of(vma) != mapper)
		return NULL;
	return vma;
}

/* Check that the caller maps the slots at @slots, and watch for their end. */
int mapper_bind_slots(struct mapper *mapper, unsigned long slots,
		      struct work_struct *on_unmap)
{
	int err = -EINVAL;

	if (mmap_read_lock_killable(current->mm))
		return -EINTR;
	if (own_vma(mapper, current->mm, slots, &slots_ops)) {
		spin_lock(&mapper->lock);
		mapper->mm = current->mm;
		mapper->slots = slots;
		mapper->on_unmap = on_unmap;
		WRITE_ONCE(mapper->unmapped, false);
		spin_unlock(&mapper->lock);
		err = 0;
	}
	mmap_read_unlock(current->mm);
	return err;
}

/* From here on, the work is not queued again. */
void mapper_unbind_slots(struct mapper *mapper)
{
	spin_lock(&mapper->lock);
	mapper->mm = NULL;
	spin_unlock(&mapper->lock);
}

/* The user may have put anything at that address since the last time. */
static struct vm_area_struct *mapping_vma(const struct mapping *mapping)
{
	struct vm_area_struct *vma;

	vma = own_vma(mapping->mapper, mapping->mm, mapping->address, &area_ops);
	if (!vma || vma->vm_end - vma->vm_start != mapping->size ||
	    !!(vma->vm_flags & VM_MAYWRITE) != mapping->writable)
		return NULL;
	return vma;
}

/* Check that the caller has such an area, and empty it. */
int mapping_bind(struct mapping *mapping)
{
	struct vm_area_struct *vma;

	mapping->mm = current->mm;
	if (mmap_read_lock_killable(mapping->mm))
		return -EINTR;
	vma = mapping_vma(mapping);
	if (vma)
		mapping->offset = (loff_t)vma->vm_pgoff << PAGE_SHIFT;
	mmap_read_unlock(mapping->mm);
	if (!vma)
		return -EINVAL;
	mapping_clear(mapping, 0, mapping->size);
	return 0;
}

void mapping_clear(const struct mapping *mapping, size_t start, size_t size)
{
	/* To unmap_mapping_range(), no size means "to the end of the file". */
	if (size)
		unmap_mapping_range(&mapping->mapper->space,
				    mapping->offset + start, size, 1);
}

/* Show @count pages from byte @start of an area. */
int mapping_fill(const struct mapping *mapping, size_t start,
		 struct page **pages, unsigned long count)
{
	struct vm_area_struct *vma;
	int err = -EINTR;

	if (!mmget_not_zero(mapping->mm))
		return -ESRCH;
	if (!mmap_read_lock_killable(mapping->mm)) {
		vma = mapping_vma(mapping);
		mutex_lock(&mapping->mapper->filling);
		mapping_clear(mapping, start, count * PAGE_SIZE);
		err = vma ? vm_insert_pages(vma, mapping->address + start, pages,
					    &count) : -EINVAL;
		mutex_unlock(&mapping->mapper->filling);
		mmap_read_unlock(mapping->mm);
	}
	mmput(mapping->mm);
	/* A page is in the way only if the user gave two areas one offset. */
	return err == -EBUSY ? -EINVAL : err;
}

int __init pmcnode_mapping_init(void)
{
	blank_page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!blank_page)
		return -ENOMEM;
	pmcnode_slots = vmalloc_user(slots_size());
	if (!pmcnode_slots) {
		put_page(blank_page);
		return -ENOMEM;
	}
	return 0;
}

void pmcnode_mapping_exit(void)
{
	vfree(pmcnode_slots);
	put_page(blank_page);
}
