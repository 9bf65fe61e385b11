#include "conversation/cuts.h"

#include "base/memory.h"
#include "frontend/filters.h"

/* Rows on each side of a cut. */
enum { COMPARED_ROWS = 100, DIP_ROWS = 4 };

/* What each sign of a pause adds to the spectral change. */
#define PER_LOG_DIP 0.14
#define WITHOUT_SPEECH 0.35
#define AFTER_GAP 1.4

#define SPECTRUM_FLOOR 1e-4F /* of a row's mean power */

void spkv_cutter_init(cutter *knife, const kernel_set *kernels, int filters) {
    knife->kernels = kernels;
    knife->filters = filters;
    for (int f = 0; f < filters; f++)
        for (int c = 0; c < CUT_CEPSTRA; c++)
            knife->cosines[f][c] = (float)cosine_weight(f, c, filters);
}

static void add_row(cutter *knife, const frame_rows *rows, int row) {
    int filters = knife->filters, padded = ROUND_UP(filters, BATCH);
    const float *powers = rows->powers + row * filters;
    _Alignas(ALIGNMENT) float logs[MAX_FILTERS];
    float least = 1e-20F, cepstra[CUT_CEPSTRA] = {0};
    for (int f = 0; f < filters; f++) least += powers[f] * (SPECTRUM_FLOOR / (float)filters);
    for (int f = 0; f < padded; f++) logs[f] = f < filters ? powers[f] + least : 1;
    knife->kernels->log(logs, (size_t)padded);
    for (int f = 0; f < filters; f++)
        for (int c = 0; c < CUT_CEPSTRA; c++) cepstra[c] += logs[f] * knife->cosines[f][c];

    running_sums *sums = &knife->before[row + 1];
    double weight = rows->speech[row] + 1e-3;
    *sums = knife->before[row];
    sums->weight += weight;
    sums->power += rows->ranges[row][RANGE_VOICE];
    for (int c = 0; c < CUT_CEPSTRA; c++) {
        sums->cepstra[c] += weight * cepstra[c];
        sums->squares[c] += weight * cepstra[c] * cepstra[c];
    }
}

/* The share of each cepstrum's variance that lies between the two sides, summed. */
static double spectral_change(const running_sums *start, const running_sums *cut,
                              const running_sums *end) {
    double left = cut->weight - start->weight, right = end->weight - cut->weight;
    double both = left + right, change = 0;
    for (int c = 0; c < CUT_CEPSTRA; c++) {
        double step = (cut->cepstra[c] - start->cepstra[c]) * (1 / left) -
                      (end->cepstra[c] - cut->cepstra[c]) * (1 / right);
        double mean = (end->cepstra[c] - start->cepstra[c]) * (1 / both);
        double variance = (end->squares[c] - start->squares[c]) * (1 / both) - mean * mean;
        change += step * step / (variance + 1e-3);
    }
    return change * left * right / (both * both);
}

static double power_around(const cutter *knife, int row, int reach, int rows) {
    int first = MAX(row - reach, 0), end = MIN(row + reach, rows);
    return (knife->before[end].power - knife->before[first].power) / (end - first) + SILENCE_POWER;
}

void spkv_weigh_cuts(cutter *knife, const frame_rows *rows) {
    const running_sums *before = knife->before;
    int count = rows->count;
    for (int row = 0; row < count; row++) add_row(knife, rows, row);
    for (int row = 1; row < count; row++) {
        double change = spectral_change(&before[MAX(row - COMPARED_ROWS, 0)], &before[row],
                                        &before[MIN(row + COMPARED_ROWS, count)]);
        double dip = log(power_around(knife, row, COMPARED_ROWS, count) /
                         power_around(knife, row, DIP_ROWS, count));
        bool after_gap = rows->frames[row] > rows->frames[row - 1] + 1;
        knife->merits[row] =
            (float)(change + PER_LOG_DIP * CLAMP(dip, -1, 5) +
                    WITHOUT_SPEECH * (1 - rows->speech[row]) + AFTER_GAP * after_gap);
    }
}

int spkv_next_cut(const cutter *knife, int first, int rows) {
    int start = 0, end = rows;
    while (end - start > LONGEST_PIECE) {
        int best = start + SHORTEST_PIECE;
        for (int row = best; row <= end - SHORTEST_PIECE; row++)
            if (knife->merits[row] > knife->merits[best]) best = row;
        if (best <= first) start = best;
        else end = best;
    }
    return end;
}
