#include "platform/client.h"

#include <stdio.h>

#include "platform/process.h"

#ifdef _WIN32
#include <winsock2.h>

/* It must follow the header above. */
#include <windows.h>

void *spkv_library_load(const char *name, int major_version) {
    (void)major_version;
    return LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

any_function spkv_library_function(void *library, const char *name) {
    return (any_function)GetProcAddress(library, name);
}

#define poll WSAPoll
static bool was_interrupted(void) { return false; }
#else
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>

void *spkv_library_load(const char *name, int major_version) {
    char file[128];
#ifdef __APPLE__
    snprintf(file, sizeof file, "%s.%d.dylib", name, major_version);
#else
    snprintf(file, sizeof file, "%s.so.%d", name, major_version);
#endif
    return dlopen(file, RTLD_NOW | RTLD_LOCAL);
}

any_function spkv_library_function(void *library, const char *name) {
    /* ISO C has no cast between these. */
    union {
        void *object;
        any_function function;
    } symbol = {dlsym(library, name)};
    return symbol.function;
}

static bool was_interrupted(void) { return errno == EINTR; }
#endif

bool spkv_socket_wait(int socket, bool to_write, int milliseconds) {
    struct pollfd watched = {.fd = socket, .events = to_write ? POLLIN | POLLOUT : POLLIN};
    int64_t end = spkv_steady_milliseconds() + milliseconds;
    for (int64_t left = milliseconds; left > 0; left = end - spkv_steady_milliseconds()) {
        int ready = poll(&watched, 1, (int)left);
        if (ready >= 0 || !was_interrupted()) return ready > 0;
    }
    return false;
}
