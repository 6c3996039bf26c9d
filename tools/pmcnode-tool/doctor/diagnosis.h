/* SPDX-License-Identifier: GPL-2.0 */
/* From a survey to what is wrong, and how to mend it. */
#ifndef DOCTOR_DIAGNOSIS_H
#define DOCTOR_DIAGNOSIS_H

#include "doctor/survey.h"

enum verdict {
	VERDICT_OK,
	VERDICT_NOTE,		/* worth knowing, or not to be told from here */
	VERDICT_PROBLEM,	/* it stops hardware events, or the wanted back end */
};

/* Prints a verdict on @topic. */
void tell(enum verdict verdict, const char *topic, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints, under that verdict, a command that mends it. */
void remedy(const char *format, ...) G_GNUC_PRINTF(1, 2);

static inline bool counts_hardware(const struct survey *survey)
{
	return survey->backends[BACKEND_MODULE].works || survey->backends[BACKEND_PERF].works;
}

/* Which work, and how to get the others. */
void check_backends(const struct survey *survey);

/* The CPU's counters, and their other users. */
void check_counters(const struct survey *survey);

/* Prints the whole report. Return: how many problems it has. */
unsigned int diagnose(const struct survey *survey, FILE *out);

#endif /* DOCTOR_DIAGNOSIS_H */
