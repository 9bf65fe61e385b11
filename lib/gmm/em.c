#include "gmm/em.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"

enum {
    SHARDS = 32,      /* fixed, and summed in order, so that any thread count gives the same sums */
    FLOAT_RUN = 4096, /* rows that are summed in floats before going into doubles */
    GROWING_PASSES = 4
};

#define VARIANCE_FLOOR 0.01 /* of the data's */
#define SPLIT_DISTANCE 0.2F /* in deviations */
/* With variances this small and alike, the posteriors pick out the nearest mean. */
#define NEAREST_VARIANCE 1e-3

typedef struct {
    const em_job *job;
    gmm *model;
    size_t work_floats, sum_count;
    float *work;  /* for each shard */
    double *sums; /* for each shard */
    double *data_variance;
} em_state;

static void *sum_shard(void *shared, uint64_t shard) {
    const em_state *em = shared;
    size_t values = statistics_floats(em->model), end = em->job->count * (shard + 1) / SHARDS;
    float *work = em->work + shard * em->work_floats;
    float *run = work + spkv_gmm_work_floats(em->model);
    double *sums = em->sums + shard * em->sum_count;
    memset(sums, 0, sizeof *sums * values);
    for (size_t t = em->job->count * shard / SHARDS; t < end; t += FLOAT_RUN) {
        memset(run, 0, sizeof *run * values);
        spkv_gmm_add_statistics(em->model, em->job->kernels,
                                em->job->rows + t * em->model->dimension,
                                MIN(end - t, (size_t)FLOAT_RUN), run, work);
        for (size_t i = 0; i < values; i++) sums[i] += run[i];
    }
    return NULL;
}

static void expect(em_state *em) {
    gmm *model = em->model;
    if (em->job->codebook && model->mixtures > 1) {
        for (int i = 0; i < model->mixtures * model->dimension; i++)
            model->variances[i] =
                (float)(NEAREST_VARIANCE * em->data_variance[i % model->dimension]);
    }
    spkv_gmm_pack(model);
    spkv_job shards = {sizeof shards, (uint32_t)em->job->threads, SHARDS, sum_shard, NULL, em};
    spkv_job_run(&shards, NULL);
    for (size_t shard = 1; shard < SHARDS; shard++)
        for (size_t i = 0; i < statistics_floats(model); i++)
            em->sums[i] += em->sums[shard * em->sum_count + i];
}

static void maximise(em_state *em) {
    gmm *model = em->model;
    int dimension = model->dimension;
    for (int w = 0; w < model->mixtures; w++) {
        const double *sums = em->sums + w * statistics_stride(model);
        double count = sums[2 * dimension];
        model->weights[w] = (float)(fmax(count, 1) / (double)em->job->count);
        for (int d = 0; d < dimension; d++) {
            /* A starved mixture stays where it is, and broad. */
            double mean = count < 2 ? model->means[w * dimension + d] : sums[d] / count;
            double variance =
                count < 2 ? em->data_variance[d] : sums[dimension + d] / count - mean * mean;
            if (model->mixtures == 1) em->data_variance[d] = fmax(variance, 1e-3);
            model->means[w * dimension + d] = (float)mean;
            model->variances[w * dimension + d] =
                (float)fmax(variance, VARIANCE_FLOOR * em->data_variance[d]);
        }
    }
}

/* Splits the heaviest mixture in two until there are `target`. */
static void grow(gmm *model, int target, uint64_t *random) {
    for (int dimension = model->dimension; model->mixtures < target; model->mixtures++) {
        int old = 0, added = model->mixtures;
        for (int w = 1; w < added; w++)
            if (model->weights[w] > model->weights[old]) old = w;
        model->weights[added] = model->weights[old] /= 2;
        for (int d = 0; d < dimension; d++) {
            float variance = model->variances[old * dimension + d];
            float step =
                sqrtf(variance) * (next_random(random) & 1 ? SPLIT_DISTANCE : -SPLIT_DISTANCE);
            model->variances[added * dimension + d] = variance;
            model->means[added * dimension + d] = model->means[old * dimension + d] + step;
            model->means[old * dimension + d] -= step;
        }
    }
}

static spkv_status run_passes(em_state *em, spkv_error *error) {
    const em_job *job = em->job;
    gmm *model = em->model;
    int target = model->mixtures;
    double done = 0, total = (double)job->passes * target;
    for (int size = 1; size < target; size *= 2) total += GROWING_PASSES * size;
    uint64_t random = job->seed;
    model->mixtures = 1;
    model->weights[0] = 1;
    for (int d = 0; d < model->dimension; d++) model->variances[d] = 1;
    for (;; grow(model, MIN(2 * model->mixtures, target), &random)) {
        for (int pass = model->mixtures == target ? job->passes : GROWING_PASSES; pass; pass--) {
            expect(em);
            maximise(em);
            done += model->mixtures;
            if (job->progress && job->progress(job->user_data, done / total))
                return FAIL(error, SPKV_ERROR_CANCELLED, "training was cancelled");
        }
        if (model->mixtures == target) break;
    }
    spkv_gmm_pack(model);
    return SPKV_OK;
}

spkv_status spkv_em_train(const em_job *job, gmm *model, spkv_error *error) {
    em_state em = {
        .job = job, .model = model, .sum_count = ROUND_UP(statistics_floats(model), BATCH)};
    em.work_floats = spkv_gmm_work_floats(model) + em.sum_count;
    em.work = spkv_alloc(SHARDS * em.work_floats, sizeof(float));
    em.sums = spkv_alloc(SHARDS * em.sum_count + model->dimension, sizeof(double));
    em.data_variance = em.sums ? em.sums + SHARDS * em.sum_count : NULL;
    spkv_status status = em.work && em.sums ? run_passes(&em, error) : FAIL_MEMORY(error);
    spkv_free(em.work);
    spkv_free(em.sums);
    return status;
}
