#include "conversation/background.h"

#include <math.h>

/* A distant voice is both faint and unclear. The far end of a bad line is only faint. */
#define FAINT_AMPLITUDE 0.1 /* of the conversation's mean */
enum { CLEAR_ONE_IN = 3, SOFT_WORD_FRAMES = 60 /* so little cannot be judged */ };

static void add_quality(const row_tape *tape, const piece *next, quality_sums *sums) {
    frame_batch batch;
    for (int row = next->first; row < next->end; row++) {
        tape_row kept = *spkv_tape_at(tape, row);
        spkv_tape_play(tape, row, &batch);
        frame_rows one = {1,           batch.features, batch.powers, batch.speech, &kept.ranges,
                          &batch.first};
        spkv_quality_add(sums, &one, tape->settings);
    }
}

static double amplitude(const row_tape *tape, const piece *next) {
    double power = 0, weight = 0;
    for (int row = next->first; row < next->end; row++) {
        const tape_row *kept = spkv_tape_at(tape, row);
        power += kept->speech * kept->ranges[RANGE_VOICE];
        weight += kept->speech;
    }
    return sqrt(power / weight);
}

static double mean_amplitude(const row_tape *tape, const piece *pieces, int count) {
    double sum = 0, seconds = 1e-9;
    for (int i = 0; i < count; i++) {
        sum += amplitude(tape, &pieces[i]) * pieces[i].seconds;
        seconds += pieces[i].seconds;
    }
    return sum / seconds;
}

/* A speaker's faint pieces are judged together, and apart from their others: distant talk has so
 * little voice in it that it may be grouped with anyone. */
typedef struct {
    quality_sums faint, loud;
} speaker_sums;

static bool is_background(const speaker_sums *own, bool is_faint) {
    const quality_sums *faint = &own->faint;
    if (spkv_quality(faint).seconds + spkv_quality(&own->loud).seconds == 0) return true;
    return is_faint && faint->clear_frames * CLEAR_ONE_IN + SOFT_WORD_FRAMES < faint->speech_frames;
}

int spkv_dismiss_background(const row_tape *tape, piece *pieces, int count, int speakers) {
    speaker_sums *sums = spkv_alloc((size_t)speakers, sizeof *sums);
    if (!sums) return -1;
    double faint_below = FAINT_AMPLITUDE * mean_amplitude(tape, pieces, count);
    for (piece *next = pieces; next < pieces + count; next++) {
        speaker_sums *own = &sums[next->speaker];
        add_quality(tape, next, amplitude(tape, next) < faint_below ? &own->faint : &own->loud);
    }
    int dismissed = 0;
    for (piece *next = pieces; next < pieces + count; next++) {
        if (!is_background(&sums[next->speaker], amplitude(tape, next) < faint_below)) continue;
        next->speaker = NOBODY;
        dismissed++;
    }
    spkv_free(sums);
    return dismissed;
}
