/* A program compiled against the header of 1.0 works with this build. Each struct ends at a page
 * that cannot be touched, so the library faults if it reaches for a field that was added later. */
#include <sys/mman.h>
#include <unistd.h>

#include "support.h"

static void *at_page_end(const void *value, size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED && size <= page);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    return memcpy(pages + page - size, value, size);
}

#define FENCED(type, ...) ((type *)at_page_end(&(type){sizeof(type), __VA_ARGS__}, sizeof(type)))

static spkv_session *hear_fenced(const spkv_setup *setup, sound clip) {
    spkv_session *session;
    OK(spkv_session_create, setup, FENCED(spkv_audio_format, clip.rate, 1, SPKV_F32), &session);
    OK(spkv_session_feed, session, clip.samples, clip.count);
    OK(spkv_session_finish, session);
    return session;
}

static spkv_voiceprint *enroll_fenced(const spkv_setup *setup) {
    spkv_enrollment *enrollment;
    spkv_voiceprint *voiceprint;
    spkv_enrollment_progress *progress = FENCED(spkv_enrollment_progress, 0);
    OK(spkv_enrollment_create, setup, FENCED(spkv_audio_format, 16000, 1, SPKV_F32), &enrollment);
    OK(spkv_enrollment_feed, enrollment, speech(READER, 0).samples, speech(READER, 0).count);
    OK(spkv_enrollment_end_take, enrollment);
    OK(spkv_enrollment_report, enrollment, progress);
    assert_true(progress->size == sizeof *progress && progress->percent == 100 &&
                progress->takes == 1 && progress->speech_seconds > 5);
    OK(spkv_enrollment_finish, enrollment, &voiceprint);
    spkv_enrollment_free(enrollment);
    return voiceprint;
}

static void single_structs_are_filled_within_their_size(void **state) {
    (void)state;
    spkv_model *model;
    spkv_calibration *calibration;
    spkv_error *error = FENCED(spkv_error, 0);
    assert_int_equal(spkv_model_builtin("absent", &model, error), SPKV_ERROR_NOT_FOUND);
    assert_true(error->status == SPKV_ERROR_NOT_FOUND && strstr(error->message, "absent"));
    OK(spkv_model_builtin, "embedding", &model);
    const spkv_setup *setup = FENCED(spkv_setup, NULL, model);
    spkv_voiceprint *voiceprint = enroll_fenced(setup);
    OK(spkv_calibration_from_setup, setup, &calibration);

    spkv_model_info *of_model = FENCED(spkv_model_info, 0);
    spkv_voiceprint_info *of_voiceprint = FENCED(spkv_voiceprint_info, 0);
    spkv_calibration_info *of_calibration = FENCED(spkv_calibration_info, 0);
    OK(spkv_model_describe, model, of_model);
    OK(spkv_voiceprint_describe, voiceprint, of_voiceprint);
    OK(spkv_calibration_describe, calibration, of_calibration);
    assert_true(of_model->size == sizeof *of_model && of_model->calibrations == 1);
    assert_true(of_voiceprint->model_fingerprint == of_model->fingerprint &&
                of_voiceprint->speech_seconds > 5);
    assert_true(of_calibration->model_fingerprint == of_model->fingerprint &&
                of_calibration->strictest_rate > 0 && of_calibration->strictest_rate < 0.01);

    spkv_result *result = FENCED(spkv_result, 0);
    spkv_session *session = hear_fenced(setup, speech(READER, 3));
    OK(spkv_session_verify, session, voiceprint, result);
    assert_true(result->size == sizeof *result && result->decision == SPKV_ACCEPT &&
                result->is_final);
    spkv_session_free(session);
    spkv_calibration_free(calibration);
    spkv_voiceprint_free(voiceprint);
    spkv_model_free(model);
}

static void arrays_of_results_keep_their_layout(void **state) {
    (void)state;
    enum { COUNT = 3, OWNER = 1 };
    spkv_voiceprint *reader = enroll_speaker(NULL, READER),
                    *other = enroll_speaker(NULL, CARD_PLAYER);
    spkv_gallery *gallery;
    OK(spkv_gallery_create, NULL, &gallery);
    for (int i = 0; i < COUNT; i++)
        OK(spkv_gallery_add, gallery, (const char[]){(char)('a' + i), 0},
           i == OWNER ? reader : other);
    spkv_result blank[COUNT] = {{sizeof *blank}};
    spkv_result *each = at_page_end(blank, sizeof blank), *best = at_page_end(blank, sizeof blank);
    spkv_session *session = hear_fenced(NULL, speech(READER, 3));
    uint64_t count;
    OK(spkv_session_verify_each, session, gallery, each, COUNT);
    OK(spkv_session_identify, session, gallery, best, COUNT, &count);
    assert_true(count == COUNT && best[0].index == OWNER && best[2].index == 2);
    for (uint64_t i = 0; i < COUNT; i++) {
        assert_true(each[i].size == sizeof *each && each[i].index == i && each[i].is_final);
        assert_int_equal(each[i].decision == SPKV_ACCEPT, i == OWNER);
        assert_close(best[i].score, each[best[i].index].score, 0);
    }
    spkv_session_free(session);
    spkv_gallery_free(gallery);
    spkv_voiceprint_free(reader);
    spkv_voiceprint_free(other);
}

static spkv_status plan_count(const spkv_context *context, spkv_plan *plan) {
    (void)context;
    plan->state = plan->payload = sizeof(float);
    return SPKV_OK;
}

static void count_rows(const spkv_context *context, void *state, const spkv_frames *frames) {
    (void)context;
    *(float *)state += (float)frames->count;
}

static void keep_count(const spkv_context *context, const void *state, void *payload) {
    (void)context;
    *(float *)payload = *(const float *)state;
}

static spkv_status compare_counts(const spkv_context *context, const void *state,
                                  const void *payload, double *score) {
    *score = context->options[0] * *(const float *)state / *(const float *)payload;
    return SPKV_OK;
}

static void a_strategy_of_ones_own_runs(void **state) {
    (void)state;
    const spkv_strategy *strategy =
        FENCED(spkv_strategy, .version = 1, .name = "count", .model = "full-band",
               .options = FENCED(spkv_option_info, 0, "factor", "of the score", NULL, 3, 0, 9),
               .option_count = 1, .plan = plan_count, .feed = count_rows, .enroll = keep_count,
               .score = compare_counts);
    const spkv_setup *setup = FENCED(spkv_setup, strategy);
    spkv_voiceprint *voiceprint = enroll_fenced(setup);
    assert_close(verify_sound(setup, voiceprint, speech(READER, 0)).raw_score, 3, 0);
    spkv_voiceprint_free(voiceprint);
    spkv_trainer *trainer;
    OK(spkv_trainer_create, strategy, NULL, &trainer);
    OK(spkv_trainer_add, trainer, "reader", FENCED(spkv_audio_format, 16000, 1, SPKV_F32),
       speech(READER, 0).samples, speech(READER, 0).count);
    spkv_trainer_free(trainer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_structs_are_filled_within_their_size),
        cmocka_unit_test(arrays_of_results_keep_their_layout),
        cmocka_unit_test(a_strategy_of_ones_own_runs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
