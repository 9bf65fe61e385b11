#include "plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "svg.h"

enum { LEFT = 64, TOP = 40, SIDE = 440, PANEL_WIDTH = 320, PANEL_HEIGHT = 200, BARS = 50 };

static const char *const dashes[] = {"none", "8 4", "2 3", "8 3 2 3", "14 4", "4 8"};

/* The normal deviate that a share of `rate` falls below. */
static double probit(double rate) {
    double low = -9, high = 9;
    while (high - low > 1e-4) {
        double middle = (low + high) / 2;
        if (erfc(-middle * M_SQRT1_2) / 2 < rate) low = middle;
        else high = middle;
    }
    return low;
}

/* Pixels along either axis, which run from 0.05 % to 60 %. */
static double det_offset(double rate) { return (probit(rate) + 3.29) / (3.29 + 0.253) * SIDE; }

static void draw_det_curve(const picture *svg, const experiment *run) {
    double below[2] = {0}, drawn[2] = {-1, -1};
    const double totals[2] = {(double)(run->count - run->targets), (double)run->targets};
    for (size_t i = 0; i < run->count; i++) {
        below[run->outcomes[i].is_target]++;
        if (i + 1 < run->count && run->outcomes[i + 1].score == run->outcomes[i].score) continue;
        double false_accept = 1 - below[0] / totals[0], miss = below[1] / totals[1];
        if (fabs(false_accept - drawn[0]) <= 0.02 * false_accept &&
            fabs(miss - drawn[1]) <= 0.02 * miss)
            continue;
        fprintf(svg->out, "%c%.1f %.1f", drawn[0] < 0 ? 'M' : 'L', LEFT + det_offset(false_accept),
                TOP + SIDE - det_offset(miss));
        drawn[0] = false_accept;
        drawn[1] = miss;
    }
}

void plot_det(const char *path, const experiment *runs, size_t conditions, size_t strategies) {
    static const double ticks[] = {0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 40};
    size_t count = conditions * strategies, longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = MAX(longest, strlen(runs[i].strategy) + strlen(runs[i].condition));
    picture svg;
    begin(&svg, LEFT + SIDE + 170 + 7 * longest, TOP + MAX((size_t)SIDE + 56, 20 * count + 20));
    for (size_t i = 0; i < COUNT_OF(ticks); i++) {
        double offset = det_offset(ticks[i] / 100);
        line(&svg, LEFT + offset, TOP, LEFT + offset, TOP + SIDE, "#ddd");
        line(&svg, LEFT, TOP + SIDE - offset, LEFT + SIDE, TOP + SIDE - offset, "#ddd");
        label(&svg, LEFT + offset, TOP + SIDE + 16, "text-anchor='middle'",
              format_text("%g", ticks[i]));
        label(&svg, LEFT - 6, TOP + SIDE - offset + 4, "text-anchor='end'",
              format_text("%g", ticks[i]));
    }
    line(&svg, LEFT, TOP + SIDE, LEFT + SIDE, TOP, "#bbb");
    label(&svg, LEFT, TOP - 14, "font-size='15'",
          format_text("Detection error trade-off (lower left is better)"));
    label(&svg, LEFT + SIDE / 2.0, TOP + SIDE + 38, "text-anchor='middle'",
          format_text("impostors accepted, %%"));
    label(&svg, -TOP - SIDE / 2.0, 22, "text-anchor='middle' transform='rotate(-90)'",
          format_text("owners rejected, %%"));
    fprintf(svg.out,
            "<clipPath id='frame'><rect x='%d' y='%d' width='%d' height='%d'/></clipPath>\n"
            "<rect x='%d' y='%d' width='%d' height='%d' fill='none' stroke='#444'/>\n",
            LEFT, TOP, SIDE, SIDE, LEFT, TOP, SIDE, SIDE);
    for (size_t i = 0; i < count; i++) {
        size_t colour = strategies > 1 ? i % strategies : i,
               dash = strategies > 1 ? i / strategies : 0, y = TOP + 10 + 20 * i;
        fprintf(svg.out,
                "<g fill='none' stroke-width='2' stroke='%s' stroke-dasharray='%s'><path d='M%d "
                "%zuh32'/>"
                "<path clip-path='url(#frame)' d='",
                colours[colour % COUNT_OF(colours)], dashes[dash % COUNT_OF(dashes)],
                LEFT + SIDE + 16, y);
        draw_det_curve(&svg, &runs[i]);
        fputs("'/></g>\n", svg.out);
        label(&svg, LEFT + SIDE + 54, (double)y + 4, "",
              format_text("%s, %s: EER %.1f %%", runs[i].strategy, runs[i].condition,
                          100 * runs[i].metrics[EER].value));
    }
    end(&svg, path);
}

static void draw_histogram(const picture *svg, const experiment *run, double x, double y) {
    const double width = PANEL_WIDTH - 40, height = PANEL_HEIGHT - 70, base = y + 36 + height;
    size_t first = 0;
    while (first + 1 < run->count && isinf(run->outcomes[first].score)) first++;
    /* A few wild scores must not squeeze the rest; they go into the outermost bars. */
    double low = run->outcomes[first + (run->count - first) / 1000].score;
    double high =
        run->outcomes[run->count - 1 - MIN(run->targets / 200, run->count - 1 - first)].score;
    label(svg, x, y + 12, "", format_text("%s", run->strategy));
    label(svg, x, y + 27, "fill='#555'", format_text("%s", run->condition));
    if (!(high > low)) return;
    double shares[2][BARS] = {0}, peak = 0;
    for (const outcome *next = run->outcomes + first; next < run->outcomes + run->count; next++) {
        int bar = (int)fmax(fmin((next->score - low) / (high - low) * BARS, BARS - 1), 0);
        shares[next->is_target][bar] +=
            1 / (double)(next->is_target ? run->targets : run->count - run->targets);
        peak = fmax(peak, shares[next->is_target][bar]);
    }
    for (int kind = 0; kind < 2; kind++) {
        fprintf(svg->out, "<path fill='%s' fill-opacity='0.6' d='M%.1f %.1f", colours[!kind], x,
                base);
        for (int bar = 0; bar < BARS; bar++)
            fprintf(svg->out, "V%.1fh%.1f", base - height * shares[kind][bar] / peak, width / BARS);
        fprintf(svg->out, "V%.1fz'/>\n", base);
    }
    line(svg, x, base, x + width, base, "#444");
    double step = pow(10, floor(log10(high - low)));
    if ((high - low) / step < 3) step /= 2;
    for (int tick = (int)ceil(low / step); tick * step <= high; tick++) {
        double at = x + (tick * step - low) / (high - low) * width;
        line(svg, at, base, at, base + 4, "#444");
        label(svg, at, base + 16, "text-anchor='middle'", format_text("%g", tick * step));
    }
}

void plot_histograms(const char *path, const experiment *runs, size_t conditions,
                     size_t strategies) {
    picture svg;
    begin(&svg, PANEL_WIDTH * strategies + 8, PANEL_HEIGHT * conditions + TOP);
    label(&svg, 24, 24, "font-size='15'", format_text("Scores of"));
    label(&svg, 104, 24, "font-size='15' fill='#d55e00'", format_text("impostors"));
    label(&svg, 188, 24, "font-size='15' fill='#0072b2'", format_text("owners"));
    for (size_t c = 0; c < conditions; c++)
        for (size_t s = 0; s < strategies; s++)
            draw_histogram(&svg, &runs[c * strategies + s], (double)(24 + PANEL_WIDTH * s),
                           (double)(TOP + PANEL_HEIGHT * c));
    end(&svg, path);
}
