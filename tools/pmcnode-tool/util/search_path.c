// SPDX-License-Identifier: GPL-2.0
#include "util/search_path.h"

/* In the build tree, in an install that was moved, or where it was meant to be. */
static char *shipped_directory(void)
{
	static const char *const beside_tool[] = {
		"bundles", "../share/pmcnode/bundles",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(beside_tool); i++) {
		char *path = g_canonicalize_filename(beside_tool[i], tool_directory());

		if (g_file_test(path, G_FILE_TEST_IS_DIR))
			return path;
		g_free(path);
	}
	return g_strdup(DATADIR "/pmcnode/bundles");
}

char **search_path(void)
{
	g_auto(GStrv) own = g_strsplit(g_getenv(BUNDLE_PATH_VARIABLE) ?: "", ":", 0);
	g_autofree char *config = g_build_filename(g_get_user_config_dir(),
						   "pmcnode", "bundles", NULL);
	g_autoptr(GStrvBuilder) path = g_strv_builder_new();
	g_autofree char *shipped = shipped_directory();

	for (char **directory = own; *directory; directory++)
		if (**directory)
			g_strv_builder_add(path, *directory);
	g_strv_builder_add_many(path, config, "/etc/pmcnode/bundles", shipped, NULL);
	return g_strv_builder_end(path);
}

char *search_path_find(const char *file)
{
	g_auto(GStrv) path = search_path();

	for (char **at = path; *at; at++) {
		g_autoptr(GDir) directory = g_dir_open(*at, 0, NULL);
		const char *name;

		while (directory && (name = g_dir_read_name(directory)))
			if (!g_ascii_strcasecmp(name, file))
				return g_build_filename(*at, name, NULL);
	}
	return NULL;
}
