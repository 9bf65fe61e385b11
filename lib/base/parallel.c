#include "base/parallel.h"

#include <pthread.h>

#include "base/memory.h"

typedef struct {
    void (*job)(void *shared, size_t index);
    void *shared;
    size_t count;
    atomic_size_t next;
} job_queue;

static void *work(void *argument) {
    job_queue *queue = argument;
    for (size_t i; (i = atomic_fetch_add(&queue->next, 1)) < queue->count;)
        queue->job(queue->shared, i);
    return NULL;
}

void spkv_parallel(size_t threads, size_t count, void (*job)(void *shared, size_t index),
                   void *shared) {
    job_queue queue = {job, shared, count, 0};
    pthread_t workers[MAX_THREADS];
    size_t started = 0, wanted = MIN(MIN(threads, count), (size_t)MAX_THREADS);
    /* If a thread cannot start, the others do its share. */
    while (started + 1 < wanted && pthread_create(&workers[started], NULL, work, &queue) == 0)
        started++;
    work(&queue);
    while (started) pthread_join(workers[--started], NULL);
}
