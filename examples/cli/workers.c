#include "workers.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, WAITING_PER_THREAD = 4 };

void show_progress(const char *label, double done) {
    static const char full[] = "##############################";
    static int terminal = -1, shown = -1;
    static const char *shown_label;
    int percent = (int)(100 * done);
    if (terminal < 0) terminal = isatty(STDERR_FILENO);
    if (!terminal || (percent == shown && label == shown_label)) return;
    shown = percent;
    shown_label = label;
    if (percent >= 100) fputs("\r\033[K", stderr);
    else
        fprintf(stderr, "\r\033[K[%-*.*s] %2d %% %s", BAR_WIDTH, BAR_WIDTH * percent / 100, full,
                percent, label);
}

typedef struct {
    void *product;
    bool ready;
} slot;

typedef struct {
    const job *work;
    pthread_mutex_t lock;
    pthread_cond_t room;
    size_t started, consumed, slot_count;
    slot *slots; /* a ring of products that wait for their turn */
    bool consuming;
} queue;

/* Called with the lock held, which it lets go of while it consumes. */
static void consume_ready(queue *line) {
    const job *work = line->work;
    line->consuming = true;
    for (slot *next; (next = &line->slots[line->consumed % line->slot_count])->ready;) {
        size_t index = line->consumed;
        pthread_mutex_unlock(&line->lock);
        if (work->consume) work->consume(work->shared, index, next->product);
        show_progress(work->label, (double)(index + 1) / (double)work->count);
        pthread_mutex_lock(&line->lock);
        next->ready = false;
        line->consumed++;
        pthread_cond_broadcast(&line->room);
    }
    line->consuming = false;
}

static void *serve(void *argument) {
    queue *line = argument;
    pthread_mutex_lock(&line->lock);
    while (line->started < line->work->count) {
        if (line->started - line->consumed == line->slot_count) {
            pthread_cond_wait(&line->room, &line->lock);
            continue;
        }
        size_t index = line->started++;
        pthread_mutex_unlock(&line->lock);
        void *product = line->work->produce(line->work->shared, index);
        pthread_mutex_lock(&line->lock);
        line->slots[index % line->slot_count] = (slot){product, true};
        if (!line->consuming) consume_ready(line);
    }
    pthread_mutex_unlock(&line->lock);
    return NULL;
}

void run_job(const job *work, int threads) {
    queue line = {work, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                  .slot_count = (size_t)threads * WAITING_PER_THREAD};
    line.slots = allocate(line.slot_count, sizeof *line.slots);
    pthread_t *helpers = allocate((size_t)threads, sizeof *helpers);
    int started = 0;
    while (started + 1 < threads && pthread_create(&helpers[started], NULL, serve, &line) == 0)
        started++;
    serve(&line);
    while (started) pthread_join(helpers[--started], NULL);
    free(helpers);
    free(line.slots);
}
