/* What talking to a server takes: its client library, loaded when it is needed, and a socket. */
#ifndef SPKV_PLATFORM_CLIENT_H
#define SPKV_PLATFORM_CLIENT_H

#include <stdbool.h>

typedef void (*any_function)(void);

/* `name` is like "libpq". NULL if it is not installed. It stays loaded until the process ends. */
void *spkv_library_load(const char *name, int major_version);
any_function spkv_library_function(void *library, const char *name);

/* False if the socket has not become readable, or with `to_write` writable, in that time. */
bool spkv_socket_wait(int socket, bool to_write, int milliseconds);

#endif
