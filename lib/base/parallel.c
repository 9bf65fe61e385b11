#include "base/parallel.h"

#include "base/error.h"
#include "base/memory.h"
#include "platform/threads.h"

enum { WAITING_PER_THREAD = 4 };

typedef struct {
    void *product;
    bool ready;
} slot;

typedef struct {
    spkv_job job;
    mutex lock;
    condition_variable room;
    uint64_t started, consumed, slot_count;
    slot slots[MAX_THREADS * WAITING_PER_THREAD]; /* a ring of products that await their turn */
    bool consuming, cancelled;
} job_queue;

/* Called with the lock held, which it lets go of while it consumes. */
static void consume_ready(job_queue *queue) {
    const spkv_job *job = &queue->job;
    queue->consuming = true;
    while (queue->slots[queue->consumed % queue->slot_count].ready) {
        uint64_t index = queue->consumed;
        slot *next = &queue->slots[index % queue->slot_count];
        mutex_unlock(&queue->lock);
        bool stop = job->consume && job->consume(job->user_data, index, next->product);
        mutex_lock(&queue->lock);
        next->ready = false;
        queue->cancelled |= stop;
        queue->consumed++;
        condition_wake_all(&queue->room);
    }
    queue->consuming = false;
}

static void *serve(void *argument) {
    job_queue *queue = argument;
    mutex_lock(&queue->lock);
    while (queue->started < queue->job.count && !queue->cancelled) {
        if (queue->started - queue->consumed == queue->slot_count) {
            condition_wait(&queue->room, &queue->lock);
            continue;
        }
        uint64_t index = queue->started++;
        mutex_unlock(&queue->lock);
        void *product = queue->job.produce(queue->job.user_data, index);
        mutex_lock(&queue->lock);
        queue->slots[index % queue->slot_count] = (slot){product, true};
        if (!queue->consuming) consume_ready(queue);
    }
    mutex_unlock(&queue->lock);
    return NULL;
}

spkv_status spkv_job_run(const spkv_job *job, spkv_error *error) {
    REQUIRE_STRUCT(job);
    REQUIRE(job->produce != NULL && job->threads >= 1 && job->threads <= MAX_THREADS);
    job_queue queue = {.lock = MUTEX_INITIALISER,
                       .room = CONDITION_INITIALISER,
                       .slot_count = (uint64_t)job->threads * WAITING_PER_THREAD};
    READ_STRUCT(&queue.job, job);
    thread_handle helpers[MAX_THREADS];
    size_t started = 0;
    /* If a thread cannot start, the others do its share. */
    while (started + 1 < MIN(job->threads, job->count) &&
           thread_start(&helpers[started], serve, &queue))
        started++;
    serve(&queue);
    while (started) thread_join(helpers[--started]);
    condition_destroy(&queue.room);
    mutex_destroy(&queue.lock);
    return queue.cancelled ? FAIL(error, SPKV_ERROR_CANCELLED, "the job was cancelled") : SPKV_OK;
}
