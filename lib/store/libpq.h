/* The part of libpq that is used, loaded at run time so that nothing needs it to build or start. */
#ifndef SPKV_STORE_LIBPQ_H
#define SPKV_STORE_LIBPQ_H

#include "base/error.h"

/* libpq keeps these values and prototypes for as long as it keeps its soname. */
typedef struct pg_conn pq_connection;
typedef struct pg_result pq_result;
typedef void (*pq_notice_handler)(void *shared, const char *message);

enum { PQ_CONNECTION_OK = 0, PQ_TUPLES_OK = 2, PQ_FATAL_ERROR = 7, PQ_PIPELINE_SYNC = 10 };
enum { PQ_FIELD_SEVERITY = 'V', PQ_FIELD_SQLSTATE = 'C', PQ_FIELD_MESSAGE = 'M', PQ_BINARY = 1 };
enum { PQ_TYPE_BYTEA = 17, PQ_TYPE_INT8 = 20 };

/* clang-format off */
#define LIBPQ_FUNCTIONS(F)                                                                         \
    F(void *, conninfoParse, const char *, char **)                                                \
    F(void, conninfoFree, void *)                                                                  \
    F(pq_connection *, connectdbParams, const char *const *, const char *const *, int)             \
    F(void, finish, pq_connection *)                                                               \
    F(int, status, const pq_connection *)                                                          \
    F(char *, errorMessage, const pq_connection *)                                                 \
    F(int, socket, const pq_connection *)                                                          \
    F(pq_notice_handler, setNoticeProcessor, pq_connection *, pq_notice_handler, void *)           \
    F(int, setnonblocking, pq_connection *, int)                                                   \
    F(int, enterPipelineMode, pq_connection *)                                                     \
    F(int, pipelineSync, pq_connection *)                                                          \
    F(int, sendPrepare, pq_connection *, const char *, const char *, int, const unsigned *)        \
    F(int, sendQueryPrepared, pq_connection *, const char *, int, const char *const *,             \
      const int *, const int *, int)                                                               \
    F(int, flush, pq_connection *)                                                                 \
    F(int, consumeInput, pq_connection *)                                                          \
    F(int, isBusy, pq_connection *)                                                                \
    F(pq_result *, getResult, pq_connection *)                                                     \
    F(int, resultStatus, const pq_result *)                                                        \
    F(char *, resultErrorField, const pq_result *, int)                                            \
    F(int, ntuples, const pq_result *)                                                             \
    F(int, nfields, const pq_result *)                                                             \
    F(unsigned, ftype, const pq_result *, int)                                                     \
    F(char *, getvalue, const pq_result *, int, int)                                               \
    F(int, getlength, const pq_result *, int, int)                                                 \
    F(void, clear, pq_result *)
/* clang-format on */

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE(type, name, ...) type (*name)(__VA_ARGS__);
    LIBPQ_FUNCTIONS(DECLARE)
#undef DECLARE
} libpq;

spkv_status spkv_libpq_load(libpq *pq, spkv_error *error);
/* Refuses an address that libpq would quote in a message, or cut in the middle of its password. */
spkv_status spkv_libpq_check_address(const libpq *pq, const char *address, spkv_error *error);

#endif
