// SPDX-License-Identifier: GPL-2.0
/* Ids, and names and arrays that come from user space. */

#include "common.h"

#include <linux/uaccess.h>

struct workqueue_struct *pmcnode_wq;

u64 pmcnode_new_id(void)
{
	static atomic64_t last;

	return atomic64_inc_return(&last);
}

int pmcnode_check_name(const char *name)
{
	size_t length = strnlen(name, PMCNODE_NAME_SIZE);

	return length && length < PMCNODE_NAME_SIZE ? 0 : -EINVAL;
}

/* The caller has bounded @count. An empty array is NULL. Free with kvfree(). */
void *pmcnode_copy_array(u64 address, size_t count, size_t size)
{
	void *copy;

	if (!count)
		return NULL;
	copy = kvmalloc_array(count, size, GFP_PMCNODE);
	if (!copy)
		return ERR_PTR(-ENOMEM);
	if (copy_from_user(copy, u64_to_user_ptr(address), count * size)) {
		kvfree(copy);
		return ERR_PTR(-EFAULT);
	}
	return copy;
}
