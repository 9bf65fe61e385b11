#include "platform/process.h"

#ifdef _WIN32
#include <windows.h>

int64_t spkv_process_id(void) { return GetCurrentProcessId(); }

int64_t spkv_wall_nanoseconds(void) {
    /* Windows counts tenths of a microsecond from the year 1601. */
    const int64_t at_1970 = 116444736000000000;
    FILETIME time;
    GetSystemTimePreciseAsFileTime(&time);
    return (((int64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) - at_1970) * 100;
}

int64_t spkv_steady_milliseconds(void) { return (int64_t)GetTickCount64(); }

bool spkv_forks_hold(void) { return true; }

void spkv_forks_release(void) {}
#else
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static int64_t nanoseconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

int64_t spkv_process_id(void) { return getpid(); }

int64_t spkv_wall_nanoseconds(void) { return nanoseconds_on(CLOCK_REALTIME); }

int64_t spkv_steady_milliseconds(void) { return nanoseconds_on(CLOCK_MONOTONIC) / 1000000; }

/* The wait has an end because the work may itself be waiting for the thread that forks. */
enum { FORK_WAIT_SECONDS = 10 };

/* The library's one mutable global, since a fork concerns the whole process. */
static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int holders, waiting_forks;
    bool cut_short;
} gate = {PTHREAD_ONCE_INIT, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void before_fork(void) {
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += FORK_WAIT_SECONDS;
    pthread_mutex_lock(&gate.lock);
    gate.waiting_forks++;
    while (gate.holders && pthread_cond_timedwait(&gate.changed, &gate.lock, &limit) == 0) continue;
    gate.waiting_forks--;
}

static void in_parent(void) {
    pthread_cond_broadcast(&gate.changed);
    pthread_mutex_unlock(&gate.lock);
}

static void in_child(void) {
    gate.cut_short = gate.cut_short || gate.holders > 0;
    gate.holders = gate.waiting_forks = 0;
    /* The old one counts waiters that are not in this process. */
    pthread_cond_init(&gate.changed, NULL);
    pthread_mutex_unlock(&gate.lock);
}

static void watch_forks(void) { pthread_atfork(before_fork, in_parent, in_child); }

bool spkv_forks_hold(void) {
    pthread_once(&gate.once, watch_forks);
    pthread_mutex_lock(&gate.lock);
    while (gate.waiting_forks) pthread_cond_wait(&gate.changed, &gate.lock);
    bool usable = !gate.cut_short;
    if (usable) gate.holders++;
    pthread_mutex_unlock(&gate.lock);
    return usable;
}

void spkv_forks_release(void) {
    pthread_mutex_lock(&gate.lock);
    if (gate.holders && --gate.holders == 0) pthread_cond_broadcast(&gate.changed);
    pthread_mutex_unlock(&gate.lock);
}
#endif
