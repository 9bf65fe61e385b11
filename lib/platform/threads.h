/* Threads, locks and conditions. */
#ifndef SPKV_PLATFORM_THREADS_H
#define SPKV_PLATFORM_THREADS_H

#include <stdbool.h>

#ifdef _WIN32
/* The system's locks and conditions are each one pointer, which starts as NULL. Its header stays in
 * windows_threads.c, away from the library's names. */
typedef struct {
    void *handle, *(*run)(void *), *argument;
} thread_handle;

typedef struct {
    void *system;
} mutex, condition_variable;

typedef struct {
    void *system;
    bool writing;
} read_write_lock;

#define MUTEX_INITIALISER                                                                          \
    { 0 }
#define READ_WRITE_INITIALISER                                                                     \
    { 0 }
#define CONDITION_INITIALISER                                                                      \
    { 0 }

/* The handle stays where it is until the thread is joined. */
bool spkv_thread_start(thread_handle *thread, void *(*run)(void *), void *argument);
void spkv_thread_join(thread_handle thread);
void spkv_mutex_lock(mutex *lock);
void spkv_mutex_unlock(mutex *lock);
void spkv_read_write_take(read_write_lock *lock, bool to_write);
void spkv_read_write_release(read_write_lock *lock);
void spkv_condition_wait(condition_variable *condition, mutex *lock);
void spkv_condition_wake_all(condition_variable *condition);

#define thread_start spkv_thread_start
#define thread_join spkv_thread_join
#define mutex_lock spkv_mutex_lock
#define mutex_unlock spkv_mutex_unlock
#define read_write_take spkv_read_write_take
#define read_write_release spkv_read_write_release
#define condition_wait spkv_condition_wait
#define condition_wake_all spkv_condition_wake_all

static inline bool mutex_init(mutex *lock) {
    *lock = (mutex)MUTEX_INITIALISER;
    return true;
}

static inline void mutex_destroy(mutex *lock) { (void)lock; }
static inline void read_write_destroy(read_write_lock *lock) { (void)lock; }
static inline void condition_destroy(condition_variable *condition) { (void)condition; }
#else
#include <pthread.h>

typedef pthread_t thread_handle;
typedef pthread_mutex_t mutex;
typedef pthread_rwlock_t read_write_lock;
typedef pthread_cond_t condition_variable;

#define MUTEX_INITIALISER PTHREAD_MUTEX_INITIALIZER
#define READ_WRITE_INITIALISER PTHREAD_RWLOCK_INITIALIZER
#define CONDITION_INITIALISER PTHREAD_COND_INITIALIZER

static inline bool thread_start(thread_handle *thread, void *(*run)(void *), void *argument) {
    return pthread_create(thread, NULL, run, argument) == 0;
}

static inline void thread_join(thread_handle thread) { pthread_join(thread, NULL); }

static inline bool mutex_init(mutex *lock) { return pthread_mutex_init(lock, NULL) == 0; }
static inline void mutex_lock(mutex *lock) { pthread_mutex_lock(lock); }
static inline void mutex_unlock(mutex *lock) { pthread_mutex_unlock(lock); }
static inline void mutex_destroy(mutex *lock) { pthread_mutex_destroy(lock); }

static inline void read_write_take(read_write_lock *lock, bool to_write) {
    if (to_write) pthread_rwlock_wrlock(lock);
    else pthread_rwlock_rdlock(lock);
}

static inline void read_write_release(read_write_lock *lock) { pthread_rwlock_unlock(lock); }
static inline void read_write_destroy(read_write_lock *lock) { pthread_rwlock_destroy(lock); }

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

/* For many readers or one writer. The turnstile keeps a stream of readers from starving a writer.
 */
typedef struct {
    mutex turnstile;
    read_write_lock inner;
} shared_lock;

#define SHARED_LOCK_INITIALISER                                                                    \
    { MUTEX_INITIALISER, READ_WRITE_INITIALISER }

static inline void pass_turnstile(shared_lock *lock, bool to_write) {
    mutex_lock(&lock->turnstile);
    read_write_take(&lock->inner, to_write);
    mutex_unlock(&lock->turnstile);
}

static inline void lock_shared(const shared_lock *lock) {
    pass_turnstile((shared_lock *)lock, false);
}

static inline void lock_alone(shared_lock *lock) { pass_turnstile(lock, true); }

static inline void unlock(const shared_lock *lock) {
    read_write_release((read_write_lock *)&lock->inner);
}

static inline void shared_lock_destroy(shared_lock *lock) {
    mutex_destroy(&lock->turnstile);
    read_write_destroy(&lock->inner);
}

#endif
