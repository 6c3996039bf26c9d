// SPDX-License-Identifier: GPL-2.0
#include "install_paths.h"
#include "util/search_path.h"

/* @built if the tool is in its build tree, else @installed: both from the tool. */
static char *beside_tool(const char *built, const char *installed)
{
	char *path = g_canonicalize_filename(built, tool_directory());

	if (g_file_test(path, G_FILE_TEST_EXISTS))
		return path;
	g_free(path);
	return g_canonicalize_filename(installed, tool_directory());
}

char *shipped_bundles(void)
{
	g_autofree char *own = beside_tool("bundles", DATADIR_FROM_BINDIR "/pmcnode/bundles");

	if (g_file_test(own, G_FILE_TEST_IS_DIR))
		return g_steal_pointer(&own);

	/* A tool that was copied by itself uses those of the system's install. */
	for (const char *const *data = g_get_system_data_dirs(); *data; data++) {
		g_autofree char *path = g_build_filename(*data, "pmcnode/bundles", NULL);

		if (g_file_test(path, G_FILE_TEST_IS_DIR))
			return g_steal_pointer(&path);
	}
	return g_steal_pointer(&own);
}

char *dpdk_adapter(void)
{
	return beside_tool("../dpdk/libpmcnode-dpdk.so",
			   LIBDIR_FROM_BINDIR "/pmcnode/libpmcnode-dpdk.so");
}

char **search_path(void)
{
	g_auto(GStrv) own = g_strsplit(g_getenv(BUNDLE_PATH_VARIABLE) ?: "", ":", 0);
	g_autofree char *config = g_build_filename(g_get_user_config_dir(),
						   "pmcnode", "bundles", NULL);
	g_autoptr(GStrvBuilder) path = g_strv_builder_new();
	g_autofree char *shipped = shipped_bundles();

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
