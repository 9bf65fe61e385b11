/* Statements to a PostgreSQL server and rows back, never waiting without a limit. */
#include <stdio.h>
#include <string.h>

#include "platform/client.h"
#include "platform/process.h"
#include "store/postgres.h"

enum { MOST_UNSYNCED = 1024, FIRST_PATIENCE = 20000, MAX_SQL = 768, NUMBERS = 3, PARAMETERS = 6 };

void spkv_postgres_disconnect(postgres_database *own) {
    if (own->link.connection) own->pq.finish(own->link.connection);
    own->link = (postgres_link){0};
}

/* With libpq's first line, unless there is another `cause`. */
static spkv_status lose(postgres_database *own, const char *cause, spkv_error *error) {
    if (!cause) cause = own->pq.errorMessage(own->link.connection);
    spkv_error_set(error, SPKV_ERROR_UNAVAILABLE, "the PostgreSQL store: %.*s",
                   (int)strcspn(cause, "\n"), cause);
    spkv_postgres_disconnect(own);
    return SPKV_ERROR_UNAVAILABLE;
}

static void ignore_notice(void *shared, const char *message) { (void)shared, (void)message; }

spkv_status spkv_postgres_connect(postgres_database *own, spkv_error *error) {
    /* The address comes last, so that its own parameters win. */
    const char *const keys[] = {"connect_timeout",           "keepalives_idle", "tcp_user_timeout",
                                "fallback_application_name", "dbname",          NULL};
    const char *const values[] = {"10", "30", "30000", "libspkv", own->address, NULL};
    /* Looking up a host and starting TLS take locks of the whole process. */
    bool held = spkv_forks_hold();
    pq_connection *connection = own->pq.connectdbParams(keys, values, 1);
    if (held) spkv_forks_release();
    if (!connection) return FAIL_MEMORY(error);
    own->link = (postgres_link){.connection = connection, .patience = FIRST_PATIENCE};
    own->pq.setNoticeProcessor(connection, ignore_notice, NULL);
    if (own->pq.status(connection) == PQ_CONNECTION_OK &&
        own->pq.setnonblocking(connection, 1) == 0 && own->pq.enterPipelineMode(connection))
        return SPKV_OK;
    return lose(own, NULL, error);
}

/* By the SQLSTATE. The server's details are left out, since they can quote a row. */
static spkv_status refusal(const postgres_database *own, const pq_result *result,
                           spkv_error *error) {
    static const struct {
        const char *start;
        spkv_status status;
    } kinds[] = {
        {"55P03", SPKV_ERROR_BUSY},  {"57014", SPKV_ERROR_BUSY},    {"40", SPKV_ERROR_BUSY},
        {"42P", SPKV_ERROR_DAMAGED}, {"42703", SPKV_ERROR_DAMAGED}, {"XX", SPKV_ERROR_DAMAGED},
        {"", SPKV_ERROR_IO}};
    const char *severity = own->pq.resultErrorField(result, PQ_FIELD_SEVERITY),
               *state = own->pq.resultErrorField(result, PQ_FIELD_SQLSTATE),
               *message = own->pq.resultErrorField(result, PQ_FIELD_MESSAGE);
    /* Anything worse has ended the session, at a point that is not known. */
    if (!severity || !state || !message || strcmp(severity, "ERROR") != 0)
        return FAIL(error, SPKV_ERROR_UNAVAILABLE, "the PostgreSQL store: %s",
                    message && severity ? message : "the connection was lost");
    size_t i = 0;
    while (strncmp(state, kinds[i].start, strlen(kinds[i].start)) != 0) i++;
    return FAIL(error, kinds[i].status, "the PostgreSQL store: %s", message);
}

static spkv_status next_result(postgres_database *own, pq_result **result, spkv_error *error) {
    const libpq *pq = &own->pq;
    pq_connection *connection = own->link.connection;
    while (pq->isBusy(connection)) {
        int unsent = pq->flush(connection);
        if (unsent < 0) return lose(own, NULL, error);
        /* Sending also reads, and may have taken the answer off the socket. */
        if (!pq->isBusy(connection)) break;
        if (!spkv_socket_wait(pq->socket(connection), unsent > 0, own->link.patience))
            return lose(own, "the server has stopped answering", error);
        if (!pq->consumeInput(connection)) return lose(own, NULL, error);
    }
    if (pq->status(connection) != PQ_CONNECTION_OK) return lose(own, NULL, error);
    *result = pq->getResult(connection);
    return SPKV_OK;
}

/* Reads every answer that is due, and keeps the last rows, which the caller clears. */
static spkv_status receive(postgres_database *own, pq_result **rows, spkv_error *error) {
    while (own->link.syncs) {
        pq_result *result = NULL;
        TRY(next_result(own, &result, error));
        if (!result) continue;
        int kind = own->pq.resultStatus(result);
        spkv_status status = kind == PQ_FATAL_ERROR ? refusal(own, result, error) : SPKV_OK;
        own->pq.clear(kind == PQ_TUPLES_OK ? *rows : result);
        if (kind == PQ_TUPLES_OK) *rows = result;
        if (kind == PQ_PIPELINE_SYNC) own->link.syncs--;
        if (status != SPKV_OK) spkv_postgres_disconnect(own);
        TRY(status);
    }
    return SPKV_OK;
}

static int64_t from_network(const unsigned char *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++) number = number << 8 | bytes[i];
    return (int64_t)number;
}

static spkv_status visit_rows(const libpq *pq, const pq_result *rows, row_visitor visit,
                              void *shared, spkv_error *error) {
    int columns = MIN(pq->nfields(rows), MAX_COLUMNS);
    for (int i = 0, count = pq->ntuples(rows); i < count; i++) {
        cell row[MAX_COLUMNS] = {0};
        for (int n = 0; n < columns; n++) {
            row[n].bytes = (span){pq->getvalue(rows, i, n), (size_t)pq->getlength(rows, i, n)};
            if (pq->ftype(rows, n) == PQ_TYPE_INT8)
                row[n].number = from_network(row[n].bytes.data, row[n].bytes.size);
        }
        TRY(visit(shared, row, error));
    }
    return SPKV_OK;
}

static spkv_status send_sync(postgres_database *own, spkv_error *error) {
    if (!own->pq.pipelineSync(own->link.connection)) return lose(own, NULL, error);
    own->link.syncs++;
    own->link.unsynced = 0;
    return SPKV_OK;
}

static spkv_status round_trip(postgres_database *own, row_visitor visit, void *shared,
                              spkv_error *error) {
    pq_result *rows = NULL;
    TRY(send_sync(own, error));
    spkv_status status = receive(own, &rows, error);
    if (status == SPKV_OK && visit) status = visit_rows(&own->pq, rows, visit, shared, error);
    own->pq.clear(rows);
    return status;
}

spkv_status spkv_postgres_sync(postgres_database *own, bool wait, spkv_error *error) {
    return wait ? round_trip(own, NULL, NULL, error) : send_sync(own, error);
}

/* No more are sent than a statement has, since binding any takes a snapshot, too early for BEGIN.
 */
static int parameters_in(const char *sql) {
    int count = 0;
    while ((sql = strchr(sql, '?'))) {
        sql++;
        count = MAX(count, *sql - '0');
    }
    return count;
}

/* ?1 becomes $1, and [table] becomes spkv_table. */
static bool prepare(postgres_database *own, const char *name, const char *sql) {
    static const unsigned types[PARAMETERS] = {PQ_TYPE_INT8,  PQ_TYPE_INT8,  PQ_TYPE_INT8,
                                               PQ_TYPE_BYTEA, PQ_TYPE_BYTEA, PQ_TYPE_BYTEA};
    static const char prefix[] = "spkv_";
    char text[MAX_SQL] = "", *end = text;
    int count = parameters_in(sql);
    for (; *sql && end + sizeof prefix < text + sizeof text; sql++) {
        if (*sql == '[') end += snprintf(end, sizeof prefix, "%s", prefix);
        else if (*sql == '?') *end++ = '$';
        else if (*sql != ']') *end++ = *sql;
    }
    return !*sql && own->pq.sendPrepare(own->link.connection, name, text, count, types);
}

static bool send_statement(postgres_database *own, const char *sql, const parameters *values) {
    const char **prepared = own->link.prepared;
    unsigned index = 0;
    while (prepared[index] && prepared[index] != sql) index++;
    char name[16];
    snprintf(name, sizeof name, "spkv%u", index);
    if (!prepared[index] && !prepare(own, name, sql)) return false;
    prepared[index] = sql;
    unsigned char numbers[NUMBERS][8];
    const char *data[PARAMETERS];
    int sizes[PARAMETERS], formats[PARAMETERS];
    for (int i = 0; i < PARAMETERS; i++) {
        span value = i < NUMBERS ? (span){numbers[i], 8} : values->blobs[i - NUMBERS];
        for (int n = 0; i < NUMBERS && n < 8; n++)
            numbers[i][n] = (unsigned char)((uint64_t)values->numbers[i] >> (56 - 8 * n));
        data[i] = value.size ? value.data : "";
        sizes[i] = (int)value.size;
        formats[i] = PQ_BINARY;
    }
    return own->pq.sendQueryPrepared(own->link.connection, name, parameters_in(sql), data, sizes,
                                     formats, PQ_BINARY);
}

spkv_status spkv_postgres_query(database *db, const char *sql, parameters values, row_visitor visit,
                                void *shared, spkv_error *error) {
    postgres_database *own = (postgres_database *)db;
    if (!own->link.connection) return lose(own, "the connection was lost", error);
    if (!send_statement(own, sql, &values)) return lose(own, NULL, error);
    if (!visit && ++own->link.unsynced < MOST_UNSYNCED) return SPKV_OK;
    return round_trip(own, visit, shared, error);
}
