// SPDX-License-Identifier: GPL-2.0
/* From a file to a JSON tree, with a plain word on what else it may be. */
#include <errno.h>
#include <json.h>

#include "result/result_private.h"
#include "util/append.h"

#define MAX_FILE_MIB	512
#define MAX_FILE_SIZE	((size_t)MAX_FILE_MIB << 20)
#define READ_SIZE	((size_t)1 << 20)
#define HOW_TO_SAVE	"save a result with 'stat --json -o FILE'"

static bool too_large(GError **error)
{
	return fail(error, "a result may have up to %d MiB; save a smaller one with --totals",
		    MAX_FILE_MIB);
}

static size_t count_blanks(const char *text, size_t length)
{
	size_t count = 0;

	while (count < length && g_ascii_isspace(text[count]))
		count++;
	return count;
}

static bool check_parse(struct json_tokener *tokener, const char *text,
			size_t length, GError **error)
{
	enum json_tokener_error status = json_tokener_get_error(tokener);
	size_t end = MIN(json_tokener_get_parse_end(tokener), length);

	if (status == json_tokener_continue)
		return fail(error, "the result is truncated after %zu bytes; save or copy it again",
			    length);
	if (status != json_tokener_success)
		return fail(error, "the JSON is damaged at byte %zu: %s", end,
			    json_tokener_error_desc(status));

	end += count_blanks(text + end, length - end);
	if (end == length)
		return true;
	if (text[end] == '{')
		return fail(error, "there are several documents, as 'stat -I' writes; pick one, as with 'tail -n 1'");
	return fail(error, "other text follows the JSON at byte %zu; " HOW_TO_SAVE,
		    end);
}

static struct result *parse(const char *text, size_t length, GError **error)
{
	size_t first = count_blanks(text, length);
	struct result *result = NULL;
	struct json_tokener *tokener;
	struct json_object *root;

	if (first == length) {
		fail(error, "it is empty; " HOW_TO_SAVE);
		return NULL;
	}
	if (text[first] != '{') {
		fail(error, "this is not a pmcnode result; " HOW_TO_SAVE);
		return NULL;
	}
	if (length > MAX_FILE_SIZE) {
		too_large(error);
		return NULL;
	}

	tokener = json_tokener_new();
	root = json_tokener_parse_ex(tokener, text, length);
	if (check_parse(tokener, text, length, error))
		result = result_from_tree(root, error);
	json_object_put(root);
	json_tokener_free(tokener);
	return result;
}

static bool begins_with(const char *text, size_t length, const char *mark)
{
	return length >= strlen(mark) && !memcmp(text, mark, strlen(mark));
}

struct result *result_from_json(const char *text, size_t length, GError **error)
{
	g_autofree char *converted = NULL;

	if (begins_with(text, length, "\xef\xbb\xbf"))
		return parse(text + 3, length - 3, error);
	if (!begins_with(text, length, "\xff\xfe") &&
	    !begins_with(text, length, "\xfe\xff"))
		return parse(text, length, error);

	/* As PowerShell saves what ssh prints. */
	converted = g_convert(text, length, "UTF-8", "UTF-16", NULL, &length, error);
	return converted ? parse(converted, length, error) : NULL;
}

static bool read_all(FILE *in, GString *text, GError **error)
{
	while (!feof(in)) {
		append_done(text, fread(append_room(text, READ_SIZE), 1,
					READ_SIZE, in));
		if (ferror(in))
			return fail(error, "%s", g_strerror(errno));
		if (text->len > MAX_FILE_SIZE)
			return too_large(error);
	}
	return true;
}

struct result *result_load(const char *file, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	FILE *in = strcmp(file, "-") ? fopen(file, "re") : stdin;
	struct result *result = NULL;

	if (!in) {
		fail(error, "%s: %s", file, g_strerror(errno));
		return NULL;
	}
	if (read_all(in, text, error))
		result = result_from_json(text->str, text->len, error);
	if (!result)
		g_prefix_error(error, "%s: ", in == stdin ? "standard input" : file);
	if (in != stdin)
		fclose(in);
	return result;
}
