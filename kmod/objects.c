// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to a file and an offset in it. The module does this, and
 * holds on to each file, because a reader may come too late: the program has
 * exited or unloaded the library, its container is gone, or an upgrade has put
 * another file at that path.
 */

#include "objects.h"

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/path.h>
#include <linux/uaccess.h>

#define MAX_RANGES	(4 * PMCNODE_MAX_OBJECTS)

/**
 * struct object - a file, or all code of one kind that has none
 * @label: what to call it if there is no file
 * @path: held
 * @inode: the one that was mapped, held. On overlayfs it is not that of @path.
 * @size: of @inode when it was first seen
 * @mtime: likewise
 */
struct object {
	const char *label;
	struct path path;
	struct inode *inode;
	loff_t size;
	struct timespec64 mtime;
};

/**
 * struct code_range - an executable mapping
 * @start: its address
 * @offset: of that in the object
 * @object: its id
 */
struct code_range {
	unsigned long start;
	u64 offset;
	u32 object;
};

void objects_init(struct objects *objects)
{
	xa_init_flags(&objects->by_id, XA_FLAGS_ACCOUNT);
	xa_init_flags(&objects->ranges, XA_FLAGS_ACCOUNT);
}

void objects_destroy(struct objects *objects)
{
	struct code_range *range;
	struct object *object;
	unsigned long i;

	xa_for_each(&objects->ranges, i, range)
		kfree(range);
	xa_destroy(&objects->ranges);
	xa_for_each(&objects->by_id, i, object) {
		if (object->inode) {
			iput(object->inode);
			path_put(&object->path);
		}
		kfree(object);
	}
	xa_destroy(&objects->by_id);
}

static struct object describe(const struct vm_area_struct *vma)
{
	struct object object = { .label = "[anonymous]" };

	if (vma->vm_file) {
		object.label = NULL;
		object.path = vma->vm_file->f_path;
		object.inode = file_inode(vma->vm_file);
	} else if (vma->vm_start == (__force unsigned long)vma->vm_mm->context.vdso) {
		object.label = "[vdso]";
	}
	return object;
}

static bool is_unchanged(const struct object *object)
{
	struct timespec64 mtime = inode_get_mtime(object->inode);

	return i_size_read(object->inode) == object->size &&
	       timespec64_equal(&mtime, &object->mtime);
}

static bool is_same(const struct object *known, const struct object *seen)
{
	return known->inode == seen->inode && known->label == seen->label;
}

/* Return: its id, or PMCNODE_NO_OBJECT if there is no room for one more. */
static u32 find_object(struct objects *objects, const struct object *seen)
{
	struct object *object;
	unsigned long id;

	xa_for_each(&objects->by_id, id, object)
		if (is_same(object, seen) && (!object->inode || is_unchanged(object)))
			return id;

	if (objects->count == PMCNODE_MAX_OBJECTS)
		return PMCNODE_NO_OBJECT;
	object = kmemdup(seen, sizeof(*seen), GFP_PMCNODE);
	if (!object || xa_reserve(&objects->by_id, objects->count, GFP_PMCNODE)) {
		kfree(object);
		return PMCNODE_NO_OBJECT;
	}
	if (object->inode) {
		path_get(&object->path);
		ihold(object->inode);
		object->size = i_size_read(object->inode);
		object->mtime = inode_get_mtime(object->inode);
	}
	xa_store(&objects->by_id, objects->count, object, GFP_PMCNODE);
	return objects->count++;
}

static void forget_overlapping(struct objects *objects, const struct vm_area_struct *vma)
{
	struct code_range *range;
	unsigned long last;

	xa_for_each_start(&objects->ranges, last, range, vma->vm_start / PAGE_SIZE) {
		if (range->start >= vma->vm_end)
			break;
		kfree(xa_erase(&objects->ranges, last));
		objects->nr_ranges--;
	}
}

static void remember(struct objects *objects, const struct vm_area_struct *vma)
{
	unsigned long last = vma->vm_end / PAGE_SIZE - 1;
	struct code_range *range = xa_load(&objects->ranges, last);
	u64 offset = vma->vm_file ? (u64)vma->vm_pgoff * PAGE_SIZE : 0;
	struct object seen = describe(vma);
	u32 id;

	if (range && range->start == vma->vm_start && range->offset == offset &&
	    is_same(xa_load(&objects->by_id, range->object), &seen))
		return;
	forget_overlapping(objects, vma);
	id = find_object(objects, &seen);
	if (id == PMCNODE_NO_OBJECT || objects->nr_ranges == MAX_RANGES)
		return;

	range = kmalloc(sizeof(*range), GFP_PMCNODE);
	if (!range)
		return;
	*range = (struct code_range){ vma->vm_start, offset, id };
	if (xa_insert(&objects->ranges, last, range, GFP_PMCNODE))
		kfree(range);
	else
		objects->nr_ranges++;
}

/* So that a program's last samples have names, even if it exits just after. */
void objects_scan(struct objects *objects, struct mm_struct *mm)
{
	struct vm_area_struct *vma;

	for (vma = mm ? find_vma(mm, 0) : NULL; vma; vma = find_vma(mm, vma->vm_end))
		if (vma->vm_flags & VM_EXEC)
			remember(objects, vma);
}

/**
 * objects_locate() - find what is mapped at an address, or last was
 * @objects: the measurement's
 * @mm: its program's
 * @address: replaced by the offset in the object, or by 0 if there is none
 *
 * Return: the object's id, or PMCNODE_NO_OBJECT.
 */
u32 objects_locate(struct objects *objects, struct mm_struct *mm, u64 *address)
{
	struct vm_area_struct *vma = mm ? find_vma(mm, *address) : NULL;
	unsigned long page = *address / PAGE_SIZE;
	const struct code_range *range;

	if (vma && vma->vm_start <= *address && vma->vm_flags & VM_EXEC)
		remember(objects, vma);
	range = xa_find(&objects->ranges, &page, ULONG_MAX, XA_PRESENT);
	if (!range || range->start > *address) {
		*address = 0;
		return PMCNODE_NO_OBJECT;
	}
	*address += range->offset - range->start;
	return range->object;
}

static int copy_name(const struct object *object, const struct pmcnode_open_object *cmd)
{
	char *buffer = kmalloc(PMCNODE_PATH_SIZE, GFP_PMCNODE);
	const char *name;
	int err;

	if (!buffer)
		return -ENOMEM;
	name = object->label ?: d_path(&object->path, buffer, PMCNODE_PATH_SIZE);
	if (IS_ERR(name))
		err = PTR_ERR(name);
	else
		err = copy_to_user(u64_to_user_ptr(cmd->path), name, strlen(name) + 1) ?
		      -EFAULT : 0;
	kfree(buffer);
	return err;
}

static int check_readable(const struct object *object)
{
	if (!object->inode || !d_is_reg(object->path.dentry))
		return -ENODATA;
	if (!is_unchanged(object))
		return -ESTALE;
	return path_permission(&object->path, MAY_READ);
}

/* Needs no lock. Return: a new file descriptor, or a negative errno. */
int objects_open(struct objects *objects, const struct pmcnode_open_object *cmd)
{
	const struct object *object = xa_load(&objects->by_id, cmd->object);
	struct file *file;
	int fd, err;

	if (!object)
		return -ENOENT;
	err = copy_name(object, cmd) ?: check_readable(object);
	if (err)
		return err;

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	/* The program may hold a lease on it, and never give that up. */
	file = dentry_open(&object->path, O_RDONLY | O_LARGEFILE | O_NONBLOCK,
			   current_cred());
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	fd_install(fd, file);
	return fd;
}
