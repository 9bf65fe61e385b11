#include "platform/threads.h"

#ifdef _WIN32
#include <windows.h>

static DWORD WINAPI enter_thread(void *argument) {
    const thread_handle *thread = argument;
    thread->run(thread->argument);
    return 0;
}

bool spkv_thread_start(thread_handle *thread, void *(*run)(void *), void *argument) {
    *thread = (thread_handle){NULL, run, argument};
    thread->handle = CreateThread(NULL, 0, enter_thread, thread, 0, NULL);
    return thread->handle != NULL;
}

void spkv_thread_join(thread_handle thread) {
    WaitForSingleObject(thread.handle, INFINITE);
    CloseHandle(thread.handle);
}

void spkv_mutex_lock(mutex *lock) { AcquireSRWLockExclusive((SRWLOCK *)lock); }

void spkv_mutex_unlock(mutex *lock) { ReleaseSRWLockExclusive((SRWLOCK *)lock); }

void spkv_read_write_take(read_write_lock *lock, bool to_write) {
    if (to_write) {
        AcquireSRWLockExclusive((SRWLOCK *)lock);
        lock->writing = true;
    } else {
        AcquireSRWLockShared((SRWLOCK *)lock);
    }
}

void spkv_read_write_release(read_write_lock *lock) {
    if (lock->writing) {
        lock->writing = false;
        ReleaseSRWLockExclusive((SRWLOCK *)lock);
    } else {
        ReleaseSRWLockShared((SRWLOCK *)lock);
    }
}

void spkv_condition_wait(condition_variable *condition, mutex *lock) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)lock, INFINITE, 0);
}

void spkv_condition_wake_all(condition_variable *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}
#endif
