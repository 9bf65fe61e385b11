/* Long work: on several threads, with a progress bar if there is a terminal. */
#ifndef WORKERS_H
#define WORKERS_H

#include "tool.h"

/* `done` runs from 0 to 1, where the bar is taken away. */
void show_progress(const char *label, double done);

typedef struct {
    const char *label;
    size_t count;
    /* Runs on any thread. */
    void *(*produce)(void *shared, size_t index);
    /* Optional. Gets each product in the order of the indices, one at a time. */
    void (*consume)(void *shared, size_t index, void *product);
    void *shared;
} job;

void run_job(const job *work, int threads);

#endif
