/* SPDX-License-Identifier: GPL-2.0 */
/* Building a small JSON document with json-c. Bytes that are not UTF-8 are replaced. */
#ifndef UTIL_JSON_TREE_H
#define UTIL_JSON_TREE_H

#include <json.h>

#include "util/util.h"

/* These add a member to @object. A number that is not finite is null. */
void tree_set_string(struct json_object *object, const char *key, const char *text);
void tree_set_number(struct json_object *object, const char *key, double number);
void tree_set_flag(struct json_object *object, const char *key, bool flag);
struct json_object *tree_set_array(struct json_object *object, const char *key);

/* These add an element to @array: a string, or an object that has a "name". */
void tree_add_string(struct json_object *array, const char *text);
struct json_object *tree_add_named(struct json_object *array, const char *name);

#endif /* UTIL_JSON_TREE_H */
