#include "workers.h"

#include <unistd.h>

enum { BAR_WIDTH = 30 };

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

static void *produce(void *argument, uint64_t index) {
    const job *work = argument;
    return work->produce(work->shared, (size_t)index);
}

static int32_t consume(void *argument, uint64_t index, void *product) {
    const job *work = argument;
    if (work->consume) work->consume(work->shared, (size_t)index, product);
    show_progress(work->label, (double)(index + 1) / (double)work->count);
    return 0;
}

void run_job(const job *work, int threads) {
    spkv_job all = {sizeof all, (uint32_t)threads, work->count, produce, consume, (void *)work};
    check(spkv_job_run(&all, &last_error));
}
