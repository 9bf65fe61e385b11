/* Threads, locks and conditions. */
#ifndef SPKV_PLATFORM_THREADS_H
#define SPKV_PLATFORM_THREADS_H

#include <pthread.h>
#include <stdbool.h>

typedef pthread_t thread_handle;
typedef pthread_mutex_t mutex;
typedef pthread_cond_t condition_variable;

#define MUTEX_INITIALISER PTHREAD_MUTEX_INITIALIZER
#define CONDITION_INITIALISER PTHREAD_COND_INITIALIZER

static inline bool thread_start(thread_handle *thread, void *(*run)(void *), void *argument) {
    return pthread_create(thread, NULL, run, argument) == 0;
}

static inline void thread_join(thread_handle thread) { pthread_join(thread, NULL); }

static inline bool mutex_init(mutex *lock) { return pthread_mutex_init(lock, NULL) == 0; }
static inline void mutex_lock(mutex *lock) { pthread_mutex_lock(lock); }
static inline void mutex_unlock(mutex *lock) { pthread_mutex_unlock(lock); }
static inline void mutex_destroy(mutex *lock) { pthread_mutex_destroy(lock); }

/* For many readers or one writer. The turnstile keeps a stream of readers from starving a writer.
 */
typedef struct {
    mutex turnstile;
    pthread_rwlock_t inner;
} shared_lock;

#define SHARED_LOCK_INITIALISER                                                                    \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_RWLOCK_INITIALIZER }

static inline void pass_turnstile(shared_lock *lock, int (*take)(pthread_rwlock_t *)) {
    mutex_lock(&lock->turnstile);
    take(&lock->inner);
    mutex_unlock(&lock->turnstile);
}

static inline void lock_shared(const shared_lock *lock) {
    pass_turnstile((shared_lock *)lock, pthread_rwlock_rdlock);
}

static inline void lock_alone(shared_lock *lock) { pass_turnstile(lock, pthread_rwlock_wrlock); }

static inline void unlock(const shared_lock *lock) {
    pthread_rwlock_unlock((pthread_rwlock_t *)&lock->inner);
}

static inline void shared_lock_destroy(shared_lock *lock) {
    mutex_destroy(&lock->turnstile);
    pthread_rwlock_destroy(&lock->inner);
}

static inline void condition_wait(condition_variable *condition, mutex *lock) {
    pthread_cond_wait(condition, lock);
}

static inline void condition_wake_all(condition_variable *condition) {
    pthread_cond_broadcast(condition);
}

static inline void condition_destroy(condition_variable *condition) {
    pthread_cond_destroy(condition);
}

#endif
