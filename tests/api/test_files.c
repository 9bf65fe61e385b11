/* Saving bytes, and running jobs on threads. */
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

static void save_text(const char *text, const char *path, spkv_status expected) {
    spkv_bytes *bytes;
    OK(spkv_bytes_create, text, strlen(text), &bytes);
    EXPECT(expected, spkv_bytes_save, bytes, path);
    spkv_bytes_free(bytes);
}

static void a_file_of_any_name_is_replaced(void **state) {
    (void)state;
    const char *path = temporary_path("Zo\xc3\xab \xe5\xa3\xb0.model");
    spkv_model *builtin, *loaded;
    spkv_bytes *bytes;
    save_text("not a model", path, SPKV_OK);
    EXPECT(SPKV_ERROR_DAMAGED, spkv_model_from_file, path, &loaded);
    OK(spkv_model_builtin, "full-band", &builtin);
    OK(spkv_model_to_bytes, builtin, &bytes);
    OK(spkv_bytes_save, bytes, path);
    OK(spkv_model_from_file, path, &loaded);
    spkv_bytes_free(bytes);
    spkv_model_free(loaded);
    spkv_model_free(builtin);
}

static void a_missing_folder_is_not_found(void **state) {
    (void)state;
    const char *path = temporary_path("missing/file");
    spkv_model *model;
    spkv_store *store;
    EXPECT(SPKV_ERROR_NOT_FOUND, spkv_model_from_file, path, &model);
    spkv_status status = spkv_store_open(path, SPKV_STORE_EXISTING, &store, &test_error);
    if (status != SPKV_ERROR_UNSUPPORTED) assert_int_equal(status, SPKV_ERROR_NOT_FOUND);
}

#ifndef _WIN32
static void saving_through_links_changes_their_target(void **state) {
    (void)state;
    assert_int_equal(symlink("inner", temporary_path("outer")), 0);
    assert_int_equal(symlink(temporary_path("target"), temporary_path("inner")), 0);
    const char *const texts[] = {"while the target is missing", "and once it is there"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        unsigned char *data;
        struct stat status;
        save_text(texts[i], temporary_path("outer"), SPKV_OK);
        read_whole(temporary_path("target"), &data);
        assert_string_equal((char *)data, texts[i]);
        assert_true(lstat(temporary_path("outer"), &status) == 0 && S_ISLNK(status.st_mode));
    }
    assert_int_equal(symlink("loop", temporary_path("loop")), 0);
    save_text("text", temporary_path("loop"), SPKV_ERROR_IO);
}
#endif

static void *square(void *unused, uint64_t index) {
    (void)unused;
    uint64_t *product = malloc(sizeof *product);
    if (product) *product = index * index;
    return product;
}

typedef struct {
    uint64_t next, stop_at;
    bool in_order;
} tally;

static int32_t take(void *user_data, uint64_t index, void *product) {
    tally *seen = user_data;
    seen->in_order &= index == seen->next++ && *(uint64_t *)product == index * index;
    free(product);
    return index == seen->stop_at;
}

static void products_are_consumed_in_order_until_cancelled(void **state) {
    (void)state;
    tally seen = {0, UINT64_MAX, true};
    spkv_job job = {sizeof job, 5, 1000, square, take, &seen};
    OK(spkv_job_run, &job);
    assert_true(seen.in_order && seen.next == 1000);
    seen = (tally){0, 100, true};
    EXPECT(SPKV_ERROR_CANCELLED, spkv_job_run, &job);
    assert_true(seen.in_order && seen.next > 100 && seen.next < 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_of_any_name_is_replaced),
        cmocka_unit_test(a_missing_folder_is_not_found),
#ifndef _WIN32
        cmocka_unit_test(saving_through_links_changes_their_target),
#endif
        cmocka_unit_test(products_are_consumed_in_order_until_cancelled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
