#include "timeline.h"

#include <string.h>

#include "svg.h"

enum { TOP = 40, WIDTH = 800, RIGHT = 80, LANE = 28, BAR = 18, AXIS = 32, MOST_TICKS = 12 };
enum { LETTER_WIDTH = 8, MARGIN = 12 };

static char *clock_text(double seconds) {
    long whole = (long)(seconds + 0.5);
    if (whole < 3600) return format_text("%ld:%02ld", whole / 60, whole % 60);
    return format_text("%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

static int seconds_between_ticks(double seconds) {
    static const int steps[] = {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200};
    size_t i = 0;
    while (i + 1 < COUNT_OF(steps) && seconds > steps[i] * MOST_TICKS) i++;
    return steps[i];
}

void draw_timeline(const char *path, const char *title, const conversation *heard) {
    size_t longest = 0;
    for (uint32_t i = 0; i < heard->talker_count; i++)
        longest = MAX(longest, strlen(heard->talkers[i].label));
    size_t left = 2 * MARGIN + LETTER_WIDTH * longest;
    size_t bottom = TOP + LANE * (size_t)MAX(heard->talker_count, 1);
    double origin = (double)left, scale = WIDTH / MAX(heard->seconds, 1);
    picture svg;
    begin(&svg, left + WIDTH + RIGHT, bottom + AXIS);
    label(&svg, origin, 24, "font-weight='bold'",
          format_text("%s%s", title, heard->talker_count ? "" : ": no speech"));
    for (int at = 0; at <= heard->seconds; at += seconds_between_ticks(heard->seconds)) {
        double x = origin + at * scale;
        line(&svg, x, TOP, x, (double)bottom + 4, "#ddd");
        label(&svg, x, (double)bottom + 18, "text-anchor='middle'", clock_text(at));
    }
    for (uint32_t i = 0; i < heard->talker_count; i++) {
        const talker *who = &heard->talkers[i];
        double y = TOP + LANE * (i + 0.5) + 4;
        label(&svg, origin - MARGIN, y, "text-anchor='end'", format_text("%s", who->label));
        label(&svg, origin + WIDTH + MARGIN, y, "fill='#555'", clock_text(who->seconds));
    }
    for (const spkv_turn *turn = heard->turns; turn < heard->turns + heard->turn_count; turn++)
        fprintf(svg.out, "<rect x='%.2f' y='%u' width='%.2f' height='%d' fill='%s'/>\n",
                origin + start_of(heard, turn) * scale,
                TOP + LANE * turn->speaker + (LANE - BAR) / 2, length_of(heard, turn) * scale, BAR,
                colours[turn->speaker % COUNT_OF(colours)]);
    end(&svg, path);
}
