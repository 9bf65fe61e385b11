/* The graph runtime on the small models of make_samples.py, whole and damaged. */
#include "model/model.h"
#include "mutation.h"
#include "network/network.h"
#include "retried.h"

enum { SAMPLE_FRAMES = 251 };

static const char *const samples[] = {"campplus", "resnet", "ecapa"};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);

void *__wrap_calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : __real_calloc(count, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static saved sample_file(const char *name, const char *ending) {
    char path[64];
    saved file;
    unsigned char *data;
    snprintf(path, sizeof path, "samples/%s.%s", name, ending);
    file.size = read_whole(path, &data);
    file.data = memcpy(scratch(file.size + 1, 1), data, file.size);
    return file;
}

static spkv_model *sample_model(const char *name) {
    spkv_model *model;
    saved file = sample_file(name, "model");
    OK(spkv_model_from_bytes, file.data, file.size, &model);
    return model;
}

/* At least a longest segment of them. */
static const float *powers_of(const spkv_model *model, const char *settings) {
    sound clip = speech(READER, 0);
    spkv_audio_format format = format_of(clip);
    spkv_extractor *extractor;
    OK(spkv_extractor_create, model, options_of(settings), &format, &extractor);
    uint64_t capacity = spkv_extractor_capacity(extractor, clip.count), rows;
    float *powers = scratch((size_t)capacity * MAX_FILTERS, sizeof *powers);
    OK(spkv_extractor_feed, extractor, clip.samples, clip.count, powers, NULL, capacity, &rows);
    assert_true(rows >= MAX_SEGMENT_FRAMES);
    spkv_extractor_free(extractor);
    return powers;
}

/* The arena is allocated by itself, so that a sanitiser sees its ends, and starts as rubbish. */
static void embed(const network *net, const kernel_set *kernels, const float *powers, int frames,
                  float embedding[MAX_EMBEDDING]) {
    void *arena = aligned_alloc(ALIGNMENT, net->arena);
    double *sums = calloc(pooled_sum_count(net), sizeof *sums);
    memset(arena, 0xff, net->arena);
    spkv_network_pool(net, kernels, powers, frames, false, sums, arena);
    memset(arena, 0xff, net->arena);
    spkv_network_embed(net, kernels, sums, embedding, arena);
    free(sums);
    aligned_free(arena);
}

static double cosine(const float *a, const float *b, int count) {
    double ab = 0, aa = 0, bb = 0;
    for (int i = 0; i < count; i++) {
        ab += a[i] * b[i];
        aa += a[i] * a[i];
        bb += b[i] * b[i];
    }
    return ab / sqrt(aa * bb);
}

static void every_instruction_set_agrees_with_onnx_runtime(void **state) {
    (void)state;
    for (size_t s = 0; s < COUNT_OF(samples); s++) {
        spkv_model *model = sample_model(samples[s]);
        const network *net = &model->net;
        float expected[MAX_EMBEDDING] = {0}, found[MAX_EMBEDDING];
        char *text = (char *)sample_file(samples[s], "embedding").data;
        for (int i = 0; i < net->embedding; i++) expected[i] = strtof(text, &text);
        for (int choice = KERNELS_PORTABLE; choice < KERNELS_END; choice++) {
            const kernel_set *kernels = spkv_kernels(choice);
            if (!kernels) continue;
            char settings[32];
            snprintf(settings, sizeof settings, "kernels=%s", kernels->name);
            const float *powers = powers_of(model, settings);
            embed(net, kernels, powers, SAMPLE_FRAMES, found);
            assert_close(cosine(found, expected, net->embedding), 1, 0.002);
            embed(net, kernels, powers + SAMPLE_FRAMES * net->filters, 100, found);
            assert_true(cosine(found, expected, net->embedding) < 0.99);
        }
        spkv_model_free(model);
    }
}

static void check_blocks(spkv_model *model) {
    const network *net = &model->net;
    const kernel_set *kernels = spkv_kernels(KERNELS_AUTO);
    const float *powers = powers_of(model, "");
    void *arena = spkv_alloc(1, net->arena);
    size_t count = pooled_sum_count(net);
    enum { BLOCK_FRAMES = 24 };
    static const int lengths[] = {3, BLOCK_FRAMES + 1, SAMPLE_FRAMES};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        int blocks = (lengths[i] + BLOCK_FRAMES - 1) / BLOCK_FRAMES;
        double *sums = scratch((size_t)blocks * count, sizeof *sums);
        float whole[MAX_EMBEDDING], added[MAX_EMBEDDING];
        spkv_network_pool(net, kernels, powers, lengths[i], false, scratch(count, sizeof *sums),
                          arena);
        for (int b = 0; b < blocks; b++) {
            spkv_network_pool_again(net, kernels, lengths[i], b * BLOCK_FRAMES,
                                    (b + 1) * BLOCK_FRAMES, sums + b * count, arena);
            /* This must leave what the next block needs. */
            spkv_network_embed(net, kernels, sums, added, arena);
        }
        for (int b = 0; b < lengths[i] / BLOCK_FRAMES; b++) assert_true(sums[b * count] > 0);
        for (size_t k = count; k < blocks * count; k++) sums[k % count] += sums[k];
        spkv_network_embed(net, kernels, sums, added, arena);
        embed(net, kernels, powers, lengths[i], whole);
        assert_close(cosine(added, whole, net->embedding), 1, 1e-5);
    }
    spkv_free(arena);
    spkv_model_free(model);
}

static void blocks_add_up_to_the_segment(void **state) {
    (void)state;
    spkv_model *builtin;
    OK(spkv_model_builtin, "embedding", &builtin);
    check_blocks(builtin);
    for (size_t s = 0; s < COUNT_OF(samples); s++) check_blocks(sample_model(samples[s]));
}

static void tensors_that_are_alive_together_do_not_overlap(void **state) {
    (void)state;
    for (size_t s = 0; s < COUNT_OF(samples); s++) {
        spkv_model *model = sample_model(samples[s]);
        const tensor *first = model->net.tensors, *end = first + model->net.tensor_count;
        size_t total = 0;
        for (const tensor *a = first; a < end; a++) {
            size_t rows = (size_t)rows_of(a, MAX_SEGMENT_FRAMES) + 2 * (size_t)a->padding_rows;
            size_t size = rows * a->stride * (a->type == TENSOR_FLOATS ? sizeof(float) : 1);
            total += size;
            assert_true(a->offset + size <= model->net.arena);
            for (const tensor *b = first; b < end; b++)
                if (b != a && b->first_use <= a->last_use && a->first_use <= b->last_use)
                    assert_false(b->offset >= a->offset && b->offset < a->offset + size);
        }
        assert_true(model->net.arena < total / 2);
        spkv_model_free(model);
    }
}

static void any_flipped_bit_is_noticed(void **state) {
    (void)state;
    saved file = sample_file("resnet", "model");
    for (size_t i = 0; i < file.size; i += i < 64 ? 1 : 251) {
        spkv_model *model;
        file.data[i] ^= 1 << i % 8;
        assert_int_not_equal(spkv_model_from_bytes(file.data, file.size, &model, NULL), SPKV_OK);
        file.data[i] ^= 1 << i % 8;
    }
}

/* MUTATIONS can ask for more of them. */
static void a_changed_graph_is_refused_or_stays_in_bounds(void **state) {
    (void)state;
    const char *wanted = getenv("MUTATIONS");
    long rounds = wanted ? strtol(wanted, NULL, 10) : 100;
    uint64_t seed = 1;
    for (size_t s = 0; s < COUNT_OF(samples); s++) {
        saved file = sample_file(samples[s], "model");
        spkv_model *model = sample_model(samples[s]);
        const float *powers = powers_of(model, "");
        spkv_model_free(model);
        unsigned char *copy = scratch(file.size, 1);
        long ran = 0;
        for (long round = 0; round < rounds; round++) {
            memcpy(copy, file.data, file.size);
            for (long i = 0; i <= round % 3; i++) mutate_a_field(copy, file.size, &seed);
            repair_graph_model(copy, file.size);
            if (spkv_model_from_bytes(copy, file.size, &model, NULL) != SPKV_OK) continue;
            float embedding[MAX_EMBEDDING];
            int frames = ran++ % 8 ? (int)uniform(&seed, 1, 30) : MAX_SEGMENT_FRAMES;
            embed(&model->net, spkv_kernels(KERNELS_AUTO), powers, frames, embedding);
            spkv_model_free(model);
        }
        assert_in_range(ran, rounds / 10, rounds - rounds / 10);
    }
}

static void only_setting_up_allocates(void **state) {
    (void)state;
    sound clip = resampled(speech(READER, 0), 22050);
    spkv_audio_format format = format_of(clip);
    spkv_model *model;
    spkv_session *session;
    RETRIED(spkv_model_from_file, "samples/campplus.model", &model)
    RETRIED(spkv_session_create, (&(spkv_setup){sizeof(spkv_setup), .model = model}), &format,
            &session)
    spkv_model_free(model);
    float embedding[MAX_EMBEDDING];
    calls_to_failure = 0;
    OK(spkv_session_feed, session, clip.samples, clip.count);
    OK(spkv_session_finish, session);
    OK(spkv_session_embedding, session, embedding, MAX_EMBEDDING, &(uint32_t){0});
    assert_int_equal(calls_to_failure, 0);
    calls_to_failure = -1;
    assert_true(failures > 10);
    spkv_session_free(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_agrees_with_onnx_runtime),
        cmocka_unit_test(blocks_add_up_to_the_segment),
        cmocka_unit_test(tensors_that_are_alive_together_do_not_overlap),
        cmocka_unit_test(any_flipped_bit_is_noticed),
        cmocka_unit_test(a_changed_graph_is_refused_or_stays_in_bounds),
        cmocka_unit_test(only_setting_up_allocates)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
