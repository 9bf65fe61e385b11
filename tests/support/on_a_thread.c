/* Linked with --wrap=main, this runs a test program on a thread with the C library's default stack,
 * which on musl is 128 KB. */
#include <pthread.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
int __real_main(void);
int __wrap_main(void);

static void *run_main(void *status) {
    *(int *)status = __real_main();
    return NULL;
}

int __wrap_main(void) {
    int status = 1;
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_main, &status) == 0) pthread_join(thread, NULL);
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier) */
