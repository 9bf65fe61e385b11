#include "network/operators.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "network/network_input.h"

/* An attention weight is a double, so that the sums of different segments can be added. */
#define LARGEST_LOGIT 600.0

static const tensor *tensor_of(const graph_run *run, operand columns) {
    return &run->net->tensors[columns.tensor];
}

static int times_of(const graph_run *run, operand columns) {
    return rows_of(tensor_of(run, columns), run->frames);
}

/* NULL if the operand is absent. */
static float *floats_at(const graph_run *run, operand columns, int row) {
    if (columns.tensor == NO_TENSOR) return NULL;
    const tensor *values = tensor_of(run, columns);
    return (float *)(run->arena + values->offset) + row * values->stride + columns.first;
}

static uint8_t *levels_at(const graph_run *run, const tensor *levels, int row) {
    return (uint8_t *)run->arena + levels->offset + row_scales_size(levels) +
           (levels->padding_rows + row) * levels->stride + levels->margin;
}

static row_scale *row_scales_of(const graph_run *run, const tensor *levels) {
    return (row_scale *)(run->arena + levels->offset);
}

static affine_row input_row(const graph_run *run, const operation *op, int row) {
    return (affine_row){floats_at(run, op->in, row), op->scales.values, op->shifts.values,
                        op->inputs};
}

static void pad_margins(const graph_run *run, const tensor *levels, int first, int end, int zero) {
    uint8_t *row = levels_at(run, levels, first);
    for (int t = first; levels->margin && t < end; t++, row += levels->stride) {
        memset(row - levels->margin, zero, (size_t)levels->margin);
        memset(row + levels->width, zero, (size_t)levels->margin);
    }
}

static void pad_ends(const graph_run *run, const tensor *levels, bool reflect, int zero) {
    int last = rows_of(levels, run->frames) - 1;
    for (int distance = 1; distance <= levels->padding_rows; distance++) {
        int mirrored = MIN(distance, last);
        const int rows[2][2] = {{-distance, mirrored}, {last + distance, last - mirrored}};
        for (int end = 0; end < 2; end++) {
            uint8_t *row = levels_at(run, levels, rows[end][0]) - levels->margin;
            const uint8_t *source = levels_at(run, levels, rows[end][1]) - levels->margin;
            if (reflect) memcpy(row, source, (size_t)levels->stride);
            else memset(row, zero, (size_t)levels->stride);
        }
    }
}

static void pad(const graph_run *run, const tensor *levels, int zero) {
    pad_margins(run, levels, 0, rows_of(levels, run->frames), zero);
    pad_ends(run, levels, false, zero);
}

static void planes(const graph_run *run, const operation *op) {
    const tensor *out = tensor_of(run, op->out);
    spkv_network_input(run->kernels, run->powers, run->power_rows, run->net->filters,
                       run->as_recorded, levels_at(run, out, 0), out->stride,
                       (float *)(run->arena + op->work));
    pad(run, out, INPUT_ZERO);
}

static void logs(const graph_run *run, const operation *op) {
    int filters = run->net->filters;
    float range[2] = {0, 0};
    run->kernels->range(&(affine_row){.values = run->powers, .count = run->frames * filters},
                        range);
    elementwise floored = {.row.count = filters, .floor = MAX(range[1] * op->offset, op->floor)};
    for (int t = 0; t < run->frames; t++) {
        floored.row.values = run->powers + t * filters;
        run->kernels->map(&floored, floats_at(run, op->out, t));
        run->kernels->log(floats_at(run, op->out, t), (size_t)filters);
    }
}

/* Gives the rows from `first` to before `end` one scale, and returns its level for 0. */
static int quantise_rows(const graph_run *run, const operation *op, int first, int end) {
    const tensor *out = tensor_of(run, op->out);
    float range[2] = {0, 0};
    for (int t = first; t < end; t++) {
        affine_row row = input_row(run, op, t);
        run->kernels->range(&row, range);
    }
    float low = MAX(range[0], op->floor), step = (range[1] - low) / ACTIVATION_MAX + 1e-20F;
    int zero = (int)(CLAMP(-low / step, 0.0F, (float)ACTIVATION_MAX) + 0.5F);
    for (int t = first; t < end; t++) {
        affine_row row = input_row(run, op, t);
        run->kernels->quantise(&row, 1 / step, (float)zero, levels_at(run, out, t));
        row_scales_of(run, out)[t] = (row_scale){step, (float)zero};
    }
    pad_margins(run, out, first, end, zero);
    return zero;
}

static void quantise(const graph_run *run, const operation *op) {
    const tensor *out = tensor_of(run, op->out);
    int times = times_of(run, op->out);
    /* Rows that meet in no sum can each have a scale, which is finer and stays in the cache. */
    if (out->padding_rows)
        pad_ends(run, out, op->flags & FLAG_REFLECT, quantise_rows(run, op, 0, times));
    else
        for (int t = 0; t < times; t++) quantise_rows(run, op, t, t + 1);
}

/* Lists what each band reads around one of the input's rows. */
static void gather_patches(const graph_run *run, const operation *op, int centre, float *patches) {
    const window reads = op->reads;
    int times = times_of(run, op->in), size = reads.taps * reads.run;
    for (int tap = 0; tap < reads.taps; tap++) {
        int time = centre + (tap - reads.taps / 2) * reads.dilation;
        int width = time >= 0 && time < times ? op->inputs : 0;
        const float *row = floats_at(run, op->in, width ? time : 0);
        for (int i = 0; i < reads.run; i++)
            for (int band = 0; band < reads.bands; band++) {
                int column = band * reads.band_stride - reads.lead + i;
                patches[band * size + tap * reads.run + i] =
                    column >= 0 && column < width ? row[column] : 0;
            }
    }
}

/* A first layer has so few products that it can do without rounding. */
static void convolve_exactly(const graph_run *run, const operation *op) {
    int bands = op->reads.bands, outputs = op->outputs;
    int time_stride = tensor_of(run, op->out)->period / tensor_of(run, op->in)->period;
    float *patches = (float *)(run->arena + op->work);
    for (int t = 0; t < times_of(run, op->out); t++) {
        float *out = floats_at(run, op->out, t);
        gather_patches(run, op, t * time_stride, patches);
        for (int band = 0; band < bands; band++)
            memcpy(out + band * outputs, op->shifts.values, sizeof *out * outputs);
        run->kernels->multiply(patches, op->extra.values, out, bands, outputs,
                               op->reads.taps * op->reads.run, outputs);
        run->kernels->map(&(elementwise){{out, .count = bands * outputs}, .floor = op->floor}, out);
    }
}

static void convolve_levels(const graph_run *run, const operation *op) {
    const tensor *in = tensor_of(run, op->in), *out = tensor_of(run, op->out);
    const window *reads = &op->reads;
    int time_stride = out->period / in->period;
    int before_centre = reads->taps / 2 * reads->dilation * in->stride + reads->lead;
    const uint8_t *first = levels_at(run, in, 0) - before_centre;
    convolution job = {.times = times_of(run, op->out),
                       .bands = reads->bands,
                       .outputs = op->outputs,
                       .taps = reads->taps,
                       .run = reads->run,
                       .tap_stride = reads->dilation * in->stride,
                       .in_time_stride = time_stride * in->stride,
                       .in_band_stride = reads->band_stride,
                       .out_time_stride = out->stride,
                       .weights = op->weights,
                       .scales = op->scales.values,
                       .biases = op->shifts.values};
    if (out->type == TENSOR_LEVELS) {
        job.skip_offset = before_centre;
        job.skip_scales = op->extra.values;
        run->kernels->convolve_bytes(&job, first, levels_at(run, out, 0));
        pad(run, out, 0);
        return;
    }
    job.rows = row_scales_of(run, in);
    job.row_stride = time_stride;
    job.totals = op->extra.values;
    job.addend = floats_at(run, op->other, 0);
    if (job.addend && tensor_of(run, op->other)->period == out->period)
        job.addend_stride = tensor_of(run, op->other)->stride;
    job.floor = op->floor;
    job.narrow = op->flags & FLAG_NARROW;
    run->kernels->convolve_floats(&job, first, floats_at(run, op->out, 0));
}

static void convolve(const graph_run *run, const operation *op) {
    if (tensor_of(run, op->in)->type == TENSOR_FLOATS) convolve_exactly(run, op);
    else convolve_levels(run, op);
}

static void map(const graph_run *run, const operation *op) {
    elementwise job = {.multiply = op->flags & FLAG_MULTIPLY,
                       .offset = op->offset,
                       .floor = op->floor,
                       .function = op->function};
    int period = tensor_of(run, op->out)->period, times = times_of(run, op->out);
    for (int t = 0; t < times; t++) {
        job.row = input_row(run, op, t);
        if (op->other.tensor != NO_TENSOR)
            job.other = floats_at(run, op->other, t * period / tensor_of(run, op->other)->period);
        run->kernels->map(&job, floats_at(run, op->out, t));
    }
}

static double correction(const operation *op, double count) {
    return op->flags & FLAG_UNBIASED ? count / MAX(count - 1, 1) : 1;
}

static void average(const graph_run *run, const operation *op) {
    const tensor *in = tensor_of(run, op->in), *out = tensor_of(run, op->out);
    int times = times_of(run, op->in);
    int span = out->period == WHOLE_SEGMENT ? times : out->period / in->period;
    for (int first = 0; first < times; first += span) {
        int count = MIN(times - first, span);
        float *row = floats_at(run, op->out, first / span), factor = (float)correction(op, count);
        run->kernels->average(floats_at(run, op->in, first), in->stride, count, op->inputs,
                              op->code == OP_VARIANCE, row);
        for (int c = 0; factor != 1 && c < op->inputs; c++) row[c] *= factor;
    }
}

static void project_row(const graph_run *run, const operation *op, const float *in, float *out) {
    enum { AT_ONCE = 256 };
    memset(out, 0, sizeof *out * op->outputs);
    for (int first = 0; first < op->inputs; first += AT_ONCE) {
        float inputs[AT_ONCE];
        int count = MIN(op->inputs - first, AT_ONCE);
        memcpy(inputs, in + first, sizeof *in * count);
        for (int i = 0; op->extra.values && i < count; i++)
            inputs[i] *= op->extra.values[first + i];
        run->kernels->project(op->weights + first * op->outputs, inputs, count, op->outputs, out);
    }
    for (int c = 0; op->scales.values && c < op->outputs; c++) out[c] *= op->scales.values[c];
    for (int c = 0; c < op->outputs; c++) out[c] = MAX(op->floor, out[c] + op->shifts.values[c]);
}

static void project(const graph_run *run, const operation *op) {
    for (int t = 0; t < times_of(run, op->out); t++)
        project_row(run, op, floats_at(run, op->in, t), floats_at(run, op->out, t));
}

static void pooled(const graph_run *run, const operation *op) {
    int channels = run->net->channels;
    const double *sums = run->sums;
    float *out = floats_at(run, op->out, 0);
    for (int c = 0; c < channels; c++) {
        double share = 1 / MAX(sums[c], 1e-300), mean = sums[channels + c] * share;
        double scale = op->scales.values ? op->scales.values[c] : 1;
        double variance = MAX(sums[2 * channels + c] * share - mean * mean, 0);
        if (op->code == OP_POOLED_MEAN) out[c] = (float)(mean * scale);
        else out[c] = (float)(variance * correction(op, sums[c]) * scale * scale);
    }
}

void spkv_operator_run(const graph_run *run, const operation *op) {
    static void (*const operators[OP_END])(const graph_run *, const operation *) = {
        [OP_PLANES] = planes,         [OP_LOGS] = logs,       [OP_QUANTISE] = quantise,
        [OP_CONVOLVE] = convolve,     [OP_MAP] = map,         [OP_MEAN] = average,
        [OP_VARIANCE] = average,      [OP_PROJECT] = project, [OP_POOLED_MEAN] = pooled,
        [OP_POOLED_VARIANCE] = pooled};
    operators[op->code](run, op);
}

void spkv_operator_pool(const graph_run *run, const operation *op, int first_frame, int end_frame,
                        double *sums) {
    const tensor *values = tensor_of(run, op->in);
    int first = rows_of(values, first_frame);
    int times = rows_of(values, MIN(end_frame, run->frames)) - first, channels = op->inputs;
    if (times <= 0) return;
    float *parts = (float *)(run->arena + op->work);
    const float *logits = NULL;
    if (values->type == TENSOR_LEVELS) {
        run->kernels->pool_bytes(levels_at(run, values, first),
                                 levels_at(run, tensor_of(run, op->other), first), op->offset,
                                 times, channels, parts);
    } else {
        logits = floats_at(run, op->other, first);
        run->kernels->pool_floats(floats_at(run, op->in, first), values->stride, logits,
                                  logits ? tensor_of(run, op->other)->stride : 0, times, channels,
                                  parts);
    }
    for (int c = 0; c < channels; c++) {
        double peak = logits ? parts[3 * channels + c] : 0;
        double weight = logits ? exp(CLAMP(peak, -LARGEST_LOGIT, LARGEST_LOGIT)) : 1;
        for (int i = c; i < 3 * channels; i += channels) sums[i] += weight * parts[i];
    }
}
