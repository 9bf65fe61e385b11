#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

void spkv_error_set(spkv_error *error, spkv_status status, const char *format, ...) {
    if (!error || error->size < FIRST_SIZE(error)) return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

const char *spkv_version(void) { return SPKV_VERSION; }

static const char *name_of(int32_t value, const char *const *names, size_t count) {
    return value >= 0 && (size_t)value < count ? names[value] : "unknown";
}

const char *spkv_status_name(spkv_status status) {
    static const char *const names[] = {
        "ok",          "argument",       "state",      "memory",       "io",
        "option",      "audio",          "damaged",    "newer-format", "mismatch",
        "limit",       "unsupported",    "not-found",  "exists",       "conflict",
        "busy",        "cancelled",      "too-little", "other-voice",  "rate-too-strict",
        "unavailable", "outcome-unknown"};
    return name_of(status, names, COUNT_OF(names));
}

const char *spkv_decision_name(int32_t decision) {
    static const char *const names[] = {"undecided", "accept", "reject"};
    return name_of(decision, names, COUNT_OF(names));
}

const char *spkv_reason_name(int32_t reason) {
    static const char *const names[] = {
        "none",         "no-speech",         "needs-more-speech", "too-noisy",      "clipped",
        "uncalibrated", "gallery-too-large", "unfamiliar-audio",  "several-voices", "wrong-phrase"};
    return name_of(reason, names, COUNT_OF(names));
}
