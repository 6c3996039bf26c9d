// SPDX-License-Identifier: GPL-2.0
/* Numbers for people to read. */
#include "output/table.h"

struct spelled spell(double value, unsigned int decimals)
{
	struct spelled spelled = { TEXT_NONE };

	if (isfinite(value))
		spelled.text[format_fixed(spelled.text, value, decimals)] = '\0';
	return spelled;
}

struct spelled spell_roughly(double value)
{
	const char *prefix = "kMGTPE";
	struct spelled spelled;

	if (!isfinite(value) || value < 999.5)
		return spell(value, 0);
	for (value /= 1000; value >= 999.5 && prefix[1]; value /= 1000)
		prefix++;
	spelled = spell(value, (value < 9.995) + (value < 99.95));
	g_strlcat(spelled.text, (char []){ *prefix, '\0' }, sizeof(spelled.text));
	return spelled;
}

struct spelled spell_time(uint64_t unix_ns)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_ns / NSEC_PER_SEC);
	g_autofree char *seconds = g_date_time_format(time, "%F %T");
	struct spelled spelled;

	g_snprintf(spelled.text, sizeof(spelled.text), "%s.%06" PRIu64, seconds,
		   unix_ns % NSEC_PER_SEC / 1000);
	return spelled;
}
