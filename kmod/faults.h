/* SPDX-License-Identifier: GPL-2.0 */
/* Counting a thread's page faults. */
#ifndef PMCNODE_FAULTS_H
#define PMCNODE_FAULTS_H

#include "context.h"

int faults_open(struct thread_context *ctx);
void faults_close(struct thread_context *ctx);

#endif /* PMCNODE_FAULTS_H */
