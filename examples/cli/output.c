#include "output.h"

#include <inttypes.h>
#include <math.h>

#include "text.h"

void print_field(const char *text) { write_text(stdout, text, AS_PLAIN); }

void print_cell(const char *text) { write_text(stdout, text, AS_CELL); }

void print_json_text(const char *text) {
    putchar('"');
    write_text(stdout, text, AS_JSON);
    putchar('"');
}

void print_json_number(const char *name, double value) {
    if (isfinite(value)) printf(",\"%s\":%.7g", name, value);
    else printf(",\"%s\":null", name);
}

void print_json_result(const spkv_result *result) {
    printf("\"decision\":\"%s\",\"reason\":\"%s\"", spkv_decision_name(result->decision),
           spkv_reason_name(result->reason));
    print_json_number("score", result->score);
    print_json_number("raw_score", result->raw_score);
    print_json_number("llr", result->llr);
    print_json_number("speech_seconds", result->speech_seconds);
    print_json_number("needed_seconds", result->needed_seconds);
    print_json_number("snr_db", result->snr_db);
    printf(",\"narrowband\":%s,\"first_sample\":%" PRIu64 ",\"end_sample\":%" PRIu64,
           result->narrowband ? "true" : "false", result->first_sample, result->end_sample);
}

int exit_status(const spkv_result *result) {
    if (result->decision == SPKV_ACCEPT) return EXIT_ACCEPT;
    return result->decision == SPKV_REJECT ? EXIT_REJECT : EXIT_UNDECIDED;
}

int print_result(const spkv_result *result, bool json) {
    if (json) {
        putchar('{');
        print_json_result(result);
        puts("}");
        return exit_status(result);
    }
    fputs(spkv_decision_name(result->decision), stdout);
    if (result->reason != SPKV_REASON_NONE) printf(": %s", spkv_reason_name(result->reason));
    if (isfinite(result->score)) {
        printf(" (score %.2f, ", result->score);
        if (isfinite(result->llr)) printf("log-likelihood ratio %.1f, ", result->llr);
        printf("%.1f s of speech, SNR %.0f dB)", result->speech_seconds, result->snr_db);
    }
    putchar('\n');
    return exit_status(result);
}
