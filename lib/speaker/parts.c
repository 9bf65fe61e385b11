#include "speaker/parts.h"

#include <math.h>

enum { BLOCK_ROWS = 36, MOST_BLOCKS = (MAX_FEED_ROWS + BLOCK_ROWS - 1) / BLOCK_ROWS };

#define LEAST_PART_SECONDS 0.7F
#define USUAL_SNR_DB 30.0F

static size_t centre_size(const engine *core) {
    return offsetof(centre, sum) + sizeof(float) * core->plan.embedding;
}

part_list *spkv_parts_create(const engine *core) {
    part_list *list = spkv_alloc(1, sizeof *list);
    if (!list) return NULL;
    size_t own = ROUND_UP(offsetof(part, voice) + centre_size(core), ALIGNMENT);
    size_t stride = own + ROUND_UP((size_t)core->plan.payload, ALIGNMENT);
    list->places = spkv_alloc(MOST_PARTS, stride);
    list->state = spkv_alloc(1, core->plan.state);
    if (!list->places || !list->state) {
        spkv_parts_free(list);
        return NULL;
    }
    for (size_t i = 0; i < MOST_PARTS; i++) {
        list->parts[i] = (part *)((char *)list->places + stride * i);
        list->parts[i]->payload = (char *)list->parts[i] + own;
    }
    return list;
}

void spkv_parts_reset(part_list *list) {
    list->count = list->fed = 0;
    list->has_failed = false;
}

void spkv_parts_free(part_list *list) {
    if (!list) return;
    spkv_free(list->places);
    spkv_free(list->state);
    spkv_free(list);
}

/* The rows of one feed, in blocks. */
typedef struct {
    part_list *list;
    const engine *core;
    const frame_rows *rows;
    int blocks;
    bool pools_again; /* or else the strategy must hear each stretch anew */
    float seconds_before[MOST_BLOCKS + 1];
} segment;

static float seconds_in(const segment *own, int first, int end) {
    return own->seconds_before[end] - own->seconds_before[first];
}

static frame_rows rows_in(const segment *own, int first, int end) {
    return spkv_rows_within(own->rows, &own->core->model->features, first * BLOCK_ROWS,
                            MIN(end * BLOCK_ROWS, own->rows->count) - first * BLOCK_ROWS);
}

static bool embed_blocks(const segment *own, int first, int end, void *payload, float *vector) {
    const engine *core = own->core;
    frame_rows rows = rows_in(own, first, end);
    if (!own->pools_again)
        return spkv_engine_embed_rows(core, &rows, own->list->state, payload, vector);
    spkv_frames frames = frames_of(own->rows);
    strategy_context context = core->context;
    context.again_first = first * BLOCK_ROWS;
    context.again_end = context.again_first + rows.count;
    spkv_engine_reset(core, own->list->state);
    core->strategy.feed(&context.public, own->list->state, &frames);
    spkv_engine_enroll(core, own->list->state, payload);
    return spkv_engine_embed(core, payload, vector, NULL) == SPKV_OK;
}

/* All zeros if there is no voice in them. */
static centre centre_of(const segment *own, int first, int end, void *payload) {
    centre voice = {.seconds = seconds_in(own, first, end)};
    if (voice.seconds == 0 || !embed_blocks(own, first, end, payload, voice.sum))
        return (centre){0};
    for (uint32_t i = 0; i < own->core->plan.embedding; i++) voice.sum[i] *= voice.seconds;
    return voice;
}

/* The block before which the two sides are least alike, by Ward's criterion; or else the end. */
static int find_cut(const segment *own) {
    int all = own->blocks, cut = all;
    float seconds = seconds_in(own, 0, all), best = 0;
    if (seconds < 2 * LEAST_PART_SECONDS) return cut;
    /* In 16 bits, which spares the stack. No value is beyond a block's seconds, and so beyond 1. */
    int16_t levels[MOST_BLOCKS][MAX_EMBEDDING];
    int dimension = (int)own->core->plan.embedding;
    centre whole = {0}, excess = {0};
    for (int b = 0; b < all; b++) {
        centre next = centre_of(own, b, b + 1, own->list->parts[own->list->count]->payload);
        spkv_centre_add(own->core, &whole, &next, INT16_MAX);
        for (int i = 0; i < dimension; i++) levels[b][i] = (int16_t)(next.sum[i] * INT16_MAX);
    }
    for (int b = 1; b < all; b++) {
        for (int i = 0; i < dimension; i++) excess.sum[i] += (float)levels[b - 1][i];
        spkv_centre_add(own->core, &excess, &whole, -seconds_in(own, b - 1, b) / seconds);
        if (MIN(seconds_in(own, 0, b), seconds_in(own, b, all)) < LEAST_PART_SECONDS) continue;
        float share = seconds_in(own, 0, b) / seconds;
        float merit = spkv_dot(excess.sum, excess.sum, dimension) / (share * (1 - share));
        if (merit > best) cut = b;
        best = MAX(best, merit);
    }
    return cut;
}

static void find_products(part_list *list, const engine *core, int index) {
    const float *own = list->parts[index]->voice.sum;
    for (int i = 0; i < list->count; i++)
        list->products[i][index] = list->products[index][i] =
            spkv_dot(list->parts[i]->voice.sum, own, (int)core->plan.embedding);
}

static void add_part(const segment *own, int first, int end, uint64_t first_row) {
    if (first == end) return;
    part_list *list = own->list;
    part *added = list->parts[list->count];
    frame_rows rows = rows_in(own, first, end);
    added->sums = (quality_sums){0};
    spkv_quality_add(&added->sums, &rows, &own->core->model->features);
    if (spkv_quality(&added->sums).seconds == 0) return;
    centre voice = centre_of(own, first, end, added->payload);
    memcpy(&added->voice, &voice, centre_size(own->core));
    added->first_row = first_row + (uint64_t)first * BLOCK_ROWS;
    added->end_row = added->first_row + (uint64_t)rows.count;
    if (added->voice.seconds > 0) find_products(list, own->core, list->count++);
}

void spkv_parts_feed(part_list *list, const engine *core, void *state, const frame_rows *rows,
                     uint64_t first_row) {
    segment own = {list, core, rows, (rows->count + BLOCK_ROWS - 1) / BLOCK_ROWS};
    spkv_frames frames = frames_of(rows);
    own.pools_again = core->strategy_address == spkv_strategy_find("embedding");
    core->strategy.feed(&core->context.public, state, &frames);
    for (int t = 0, speech_rows = 0; t < rows->count; t++) {
        speech_rows += rows->speech[t] >= SPEECH_THRESHOLD;
        own.seconds_before[t / BLOCK_ROWS + 1] = (float)speech_rows / FRAMES_PER_SECOND;
    }
    int cut = find_cut(&own);
    /* A part that is pooled again has heard some of its neighbour. That will do to notice a second
     * voice, but not where one is expected and the parts are what is scored. */
    if (core->ignored || core->settings[SETTING_VOICES] == VOICES_ANY) own.pools_again = false;
    add_part(&own, 0, cut, first_row);
    add_part(&own, cut, own.blocks, first_row);
}

static void add_sums(quality_sums *sums, const quality_sums *added) {
    if (!sums->speech_frames || added->first_frame < sums->first_frame)
        sums->first_frame = added->first_frame;
    sums->last_frame = MAX(sums->last_frame, added->last_frame);
    sums->speech_frames += added->speech_frames;
    sums->sure_frames += added->sure_frames;
    sums->clear_frames += added->clear_frames;
    sums->ripple_products += added->ripple_products;
    sums->ripple_squares += added->ripple_squares;
    for (int i = 0; i < RANGE_COUNT; i++) sums->speech_ranges[i] += added->speech_ranges[i];
    for (int i = 0; i < MAX_FILTERS; i++) sums->features[i] += added->features[i];
    for (int i = 0; i < LEVEL_STEPS; i++) sums->levels[i] += added->levels[i];
}

static void remove_part(part_list *list, int index) {
    part *gone = list->parts[index];
    int last = --list->count;
    for (int i = index; i < last; i++) {
        list->parts[i] = list->parts[i + 1];
        memcpy(list->products[i], list->products[i + 1], sizeof list->products[i]);
    }
    for (int i = 0; i < last; i++)
        memmove(&list->products[i][index], &list->products[i][index + 1],
                sizeof(float) * (size_t)(last - index));
    list->parts[last] = gone;
}

static void merge_likest(part_list *list, const engine *core) {
    yardstick scale = {core, USUAL_SNR_DB};
    int pair[2] = {0, 1};
    float best = -INFINITY;
    for (int b = 1; b < list->count - UNMERGED_PARTS; b++)
        for (int a = 0; a < b; a++) {
            float cosine =
                list->products[a][b] / sqrtf(list->products[a][a] * list->products[b][b]);
            float next = spkv_oneness(&scale, cosine, list->parts[a]->voice.seconds,
                                      list->parts[b]->voice.seconds);
            if (next <= best) continue;
            best = next;
            pair[0] = a;
            pair[1] = b;
        }
    part *kept = list->parts[pair[0]], *gone = list->parts[pair[1]];
    /* Feeding cannot fail. If this does, so will any result that needs the payload. */
    if (spkv_engine_merge(core, kept->payload, 1, gone->payload, 1, NULL) != SPKV_OK)
        list->has_failed = true;
    spkv_centre_add(core, &kept->voice, &gone->voice, 1);
    add_sums(&kept->sums, &gone->sums);
    kept->first_row = kept->end_row = 0;
    remove_part(list, pair[1]);
    find_products(list, core, pair[0]);
}

void spkv_parts_keep(part_list *list, const engine *core) {
    while (list->count > FED_PARTS) merge_likest(list, core);
    list->fed = list->count;
}

quality_sums spkv_parts_quality(const part_list *list, part_set chosen) {
    quality_sums sums = {0};
    for (int i = 0; i < list->count; i++)
        if (has_part(chosen, i)) add_sums(&sums, &list->parts[i]->sums);
    return sums;
}

spkv_status spkv_parts_payload(const part_list *list, const engine *core, part_set chosen,
                               void *payload, spkv_error *error) {
    if (list->has_failed) return spkv_engine_report(core, SPKV_ERROR_DAMAGED, error);
    for (int i = 0, taken = 0; i < list->count; i++) {
        if (!has_part(chosen, i)) continue;
        if (taken++) TRY(spkv_engine_merge(core, payload, 1, list->parts[i]->payload, 1, error));
        else memcpy(payload, list->parts[i]->payload, core->plan.payload);
    }
    return SPKV_OK;
}
