// SPDX-License-Identifier: GPL-2.0
/* The facts that are in files, which any user can gather with no module. */

#include <glob.h>

#include "doctor/survey.h"

char *survey_read(const struct survey *survey, const char *path, size_t *size)
{
	g_autofree char *full = g_build_filename(survey->root, path, NULL);
	char *text = NULL;

	g_file_get_contents(full, &text, size, NULL);
	return text;
}

char *survey_find(const struct survey *survey, const char *path, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autofree char *text = survey_read(survey, path, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

bool survey_has(const struct survey *survey, const char *path, const char *pattern)
{
	g_autofree char *found = pattern ? survey_find(survey, path, pattern) : NULL;
	g_autofree char *full = g_build_filename(survey->root, path, NULL);
	glob_t files;
	bool exists;

	if (pattern || glob(full, 0, NULL, &files))
		return found;
	/* It may be a link that leads nowhere. */
	exists = g_file_test(files.gl_pathv[0], G_FILE_TEST_EXISTS);
	globfree(&files);
	return exists;
}

bool survey_in_guest(const struct survey *survey)
{
	return survey_has(survey, "/proc/cpuinfo", "^flags.*\\b(hypervisor)\\b") ||
	       (HOST_IS_ARM && host_is_guest());
}

bool survey_has_pmu(const struct survey *survey)
{
	return survey_has(survey, HOST_IS_ARM ? ARM_DRIVERS : RDPMC_SYSFS, NULL);
}
