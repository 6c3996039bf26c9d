// SPDX-License-Identifier: GPL-2.0
/* System bundles, on a sysfs tree that is made up. */
#include "events/sysfs.h"
#include "live/uncore.h"
#include "result/bundle_load.h"
#include "util/parse.h"
#include "fixture.h"

/* Each test has an empty one of its own. */
#define SYSFS	g_get_user_cache_dir()

static void ignore(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
		   const char *message G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

static void put(const char *file, const char *text)
{
	g_autofree char *path = g_build_filename(SYSFS, file, NULL);
	g_autofree char *directory = g_path_get_dirname(path);

	g_assert_cmpint(g_mkdir_with_parents(directory, 0700), ==, 0);
	g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE,
					       0600, NULL));
}

static void terms_go_where_sysfs_says(void)
{
	static const char *const bad[] = { "cas_count_write", "umask=0x1000", "event=x" };
	struct perf_event_attr attr;

	put("type", "17\n");
	put("format/event", "config:0-7\n");
	put("format/umask", "config:8-15,32-35\n");
	put("format/edge", "config:18\n");
	put("format/filter", "config1:4-7\n");
	put("events/cas_count_read", "event=0x05,umask=0xcf\n");

	g_assert_true(sysfs_encode(&attr, SYSFS, "CAS_COUNT_READ", NULL));
	g_assert_cmpuint(attr.type, ==, 17);
	g_assert_cmphex(attr.config, ==, 0xcf05);
	g_assert_true(sysfs_encode(&attr, SYSFS, "event=1, umask=0xabc,edge,filter=3", NULL));
	g_assert_cmphex(attr.config, ==, 0xa0004bc01);
	g_assert_cmphex(attr.config1, ==, 0x30);
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
		g_autoptr(GError) error = NULL;

		g_assert_false(sysfs_encode(&attr, SYSFS, bad[i], &error));
		g_assert_nonnull(strstr(error->message, bad[i]));
	}
}

static GPtrArray *open_memory_bandwidth(GError **error)
{
	struct plan *plan = plan_for(ICE_LAKE, NULL, "memory-bandwidth", NULL);
	GPtrArray *uncore = uncore_open(plan, SYSFS, error);

	plan_free(plan);
	return uncore;
}

static void no_uncore_gives_the_remedy(void)
{
	g_autoptr(GError) error = NULL;

	put("uncore_imc_free_running_0/type", "1\n");
	g_assert_null(open_memory_bandwidth(&error));
	g_assert_nonnull(strstr(error->message, "modprobe intel_uncore"));
}

/* perf's software PMU stands in: reads are its CPU clock, and writes its dummy. */
static void add_channel(const char *name)
{
	static const char *const files[][2] = {
		{ "type", "1" }, { "cpumask", "0" }, { "format/event", "config:0-7" },
		{ "events/cas_count_read", "event=0" }, { "events/cas_count_write", "event=9" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autofree char *file = g_build_filename(name, files[i][0], NULL);

		put(file, files[i][1]);
	}
}

static void each_unit_gets_a_row(void)
{
	AUTO_RESULT struct result *result = result_new();
	g_autoptr(GError) error = NULL;
	GPtrArray *uncore;

	add_channel("uncore_imc_10");
	add_channel("uncore_imc_2");
	uncore = open_memory_bandwidth(&error);
	if (!uncore) {
		g_assert_nonnull(strstr(error->message, "cannot count cas_count_read"));
		g_test_skip_printf("perf will not count for a whole CPU: %s", error->message);
		return;
	}
	g_usleep(10000);
	uncore_read(uncore, result);
	g_ptr_array_unref(uncore);

	g_assert_cmpuint(result->system->len, ==, 2);
	for (unsigned int i = 0; i < 2; i++) {
		const struct system_row *row = result->system->pdata[i];

		g_assert_true(g_str_has_suffix(row->unit, i ? "/imc_10" : "/imc_2"));
		g_assert_cmpuint(row->elapsed_ns, >=, 10 * NSEC_PER_MSEC);
		g_assert_cmpstr(row->counts[0].event, ==, "reads");
		g_assert_cmpuint(row->counts[0].count, >=, 9 * NSEC_PER_MSEC);
		g_assert_cmpuint(row->counts[0].count, !=, NOT_COUNTED);
		g_assert_cmpuint(row->counts[1].count, ==, 0);
	}
}

/* Some kernels have these PMUs, but no names for their events. */
static void sub_channels_need_no_names_from_sysfs(void)
{
	static const char *const cpus[] = { GRANITE_RAPIDS, SIERRA_FOREST, "GenuineIntel-6-DD" };
	static const struct {
		const char *name;
		uint64_t config;
	} events[] = {
		{ "reads_0", 0xcf05 }, { "reads_1", 0xcf06 },
		{ "writes_0", 0xf005 }, { "writes_1", 0xf006 },
	};

	put("type", "17\n");
	put("format/event", "config:0-7\n");
	put("format/umask", "config:8-15\n");
	for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++) {
		AUTO_RUN struct run run = run_new(cpus[i], NULL, "memory-bandwidth");
		const struct bundle *bundle = run.bundles->pdata[0];
		const struct variant *variant = &bundle->private->cores[0].variant;
		struct bundle_value values[BUNDLE_MAX_COLUMNS];
		struct system_row *row;

		row = result_add_system_row(run.result, bundle->name, "imc_0", 4);
		row->elapsed_ns = NSEC_PER_SEC;
		for (size_t e = 0; e < G_N_ELEMENTS(events); e++) {
			int symbol = symbols_find(&bundle->private->file->names, events[e].name);
			const char *text = variant->views[VIEW_PLAIN].of[symbol]->text;
			struct perf_event_attr attr;

			g_assert_true(sysfs_encode(&attr, SYSFS, text, NULL));
			g_assert_cmphex(attr.config, ==, events[e].config);
			row->counts[e].event = events[e].name;
			row->counts[e].count = 1000000 << e;
		}
		bundle_system_values(bundle, row, values);
		g_assert_cmpfloat(values[1].number, ==, 64 * (1 + 2));
		g_assert_cmpfloat(values[2].number, ==, 64 * (4 + 8));
	}
}

/* A device moves 100 words a second on @part. An event counts those in its channel mask. */
static char *stack_row(const char *cpu, const char *name, int part)
{
	AUTO_RUN struct run run = run_new(cpu, NULL, name);
	const struct bundle *bundle = run.bundles->pdata[0];
	const struct definitions *plain = &bundle->private->cores[0].variant.views[VIEW_PLAIN];
	struct system_row *row = result_add_system_row(run.result, name, "iio_0",
						       __builtin_popcountll(plain->events));
	struct bundle_value values[BUNDLE_MAX_COLUMNS];
	GString *text = g_string_new(NULL);

	row->elapsed_ns = NSEC_PER_SEC;
	for (int symbol = -1, i = 0; next_bit(plain->events, &symbol); i++) {
		struct perf_event_attr attr;

		g_assert_true(sysfs_encode(&attr, SYSFS, plain->of[symbol]->text, NULL));
		row->counts[i].event = bundle->private->file->names.names[symbol];
		row->counts[i].count = attr.config1 >> part & 1 ? 100 : 0;
	}
	bundle_system_values(bundle, row, values);
	for (unsigned int i = 1; i < bundle->nr_columns; i++)
		append_item(text, " ", "%g", values[i].number);
	return g_string_free(text, FALSE);
}

static void a_device_on_any_part_of_a_stack_is_seen(void)
{
	static const char *const bundles[] = { "iio-bandwidth-pci", "iio-bandwidth-cpu" };
	static const struct {
		const char *cpu;
		int part;
		const char *row;
	} devices[] = {
		{ SAPPHIRE_RAPIDS, 0, "400 400 400 400 0 0 0 0 0 0" },
		{ SAPPHIRE_RAPIDS, 4, "400 400 0 0 0 0 400 400 0 0" },
		{ ICE_LAKE, 6, "400 400 0 0 0 0 0 0 400 400" },
		{ ICE_LAKE, 7, "400 400 0 0 0 0 0 0 0 0" },
		{ SKYLAKE, 2, "400 400 0 0 400 400" },
		/* That channel is the IOMMU's there. */
		{ SKYLAKE, 4, "0 0 0 0 0 0" },
	};

	put("type", "17\n");
	put("format/event", "config:0-7\n");
	put("format/umask", "config:8-15\n");
	put("format/fc_mask", "config:16-18\n");
	put("format/ch_mask", "config1:0-11\n");
	for (size_t b = 0; b < G_N_ELEMENTS(bundles); b++) {
		for (size_t i = 0; i < G_N_ELEMENTS(devices); i++) {
			g_autofree char *row = stack_row(devices[i].cpu, bundles[b],
							 devices[i].part);

			g_assert_cmpstr(row, ==, devices[i].row);
		}
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
	g_log_set_handler("GLib", G_LOG_LEVEL_DEBUG, ignore, NULL);
	g_test_add_func("/terms-go-where-sysfs-says", terms_go_where_sysfs_says);
	g_test_add_func("/no-uncore-gives-the-remedy", no_uncore_gives_the_remedy);
	g_test_add_func("/each-unit-gets-a-row", each_unit_gets_a_row);
	g_test_add_func("/sub-channels-need-no-names-from-sysfs",
			sub_channels_need_no_names_from_sysfs);
	g_test_add_func("/a-device-on-any-part-of-a-stack-is-seen",
			a_device_on_any_part_of_a_stack_is_seen);
	return g_test_run();
}
