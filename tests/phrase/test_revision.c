/* A saved phrase must go on meaning what it did. If this fails, add a revision and leave these
 * figures as they are. revision1.pattern is of three sayings of the reader's second clip. */
#include "model/voiceprint.h"
#include "support.h"

static sound at_pace(uint32_t rate) {
    sound paced = resampled(speech(READER, 1), rate);
    return (sound){paced.samples, paced.count, 16000};
}

static sound broken_for(double seconds) {
    sound clip = scaled(speech(READER, 1), 1, 0);
    memcpy(clip.samples + 21000, speech(READER, 4).samples + 16000,
           sizeof(float) * (size_t)(seconds * clip.rate));
    return clip;
}

static void the_first_revision_is_frozen(void **state) {
    (void)state;
    unsigned char *data;
    size_t size = read_whole("phrase/revision1.pattern", &data);
    const phrase_pattern *pattern = (const void *)data;
    assert_int_equal(size, pattern_size(pattern->count));
    spkv_voiceprint *voice = enroll_speaker(NULL, READER), *phrase;
    OK(spkv_voiceprint_with_phrase, voice, pattern, &phrase);
    const struct {
        sound clip;
        double added; /* to the log-likelihood ratio */
        bool is_found;
    } attempts[] = {
        {at_pace(16000), 3.435, true},
        {at_pace(15000), 1.560, true},
        {at_pace(13000), -3.117, true},
        {with_hiss(at_pace(16000), 0.01F, 1), 3.900, true},
        {with_hiss(at_pace(16000), 0.03F, 1), 2.151, true},
        {broken_for(0.12), 2.072, true},
        {broken_for(0.15), -0.044, false},
        {with_hiss(broken_for(0.15), 0.01F, 1), 0.623, false},
    };
    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        spkv_result result = verify_sound(NULL, phrase, attempts[i].clip);
        double by_voice = verify_sound(NULL, voice, attempts[i].clip).llr;
        assert_close(result.llr - by_voice, attempts[i].added, 0.05);
        assert_int_equal(result.reason != SPKV_REASON_WRONG_PHRASE, attempts[i].is_found);
    }
    spkv_voiceprint_free(voice);
    spkv_voiceprint_free(phrase);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_first_revision_is_frozen)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
