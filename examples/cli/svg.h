/* Writing an SVG file. */
#ifndef SVG_H
#define SVG_H

#include <stdlib.h>

#include "text.h"
#include "tool.h"

/* Okabe and Ito's colours, which stay apart for colour-blind readers. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000"};

typedef struct {
    FILE *out;
    char *text;
    size_t size;
} picture;

static inline void begin(picture *svg, size_t width, size_t height) {
    svg->out = open_memstream(&svg->text, &svg->size);
    if (!svg->out) fail("out of memory");
    fprintf(
        svg->out,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%zu' height='%zu' viewBox='0 0 %zu %zu' "
        "font-family='sans-serif' font-size='12'>\n<rect width='100%%' height='100%%' "
        "fill='white'/>\n",
        width, height, width, height);
}

static inline void end(picture *svg, const char *path) {
    fputs("</svg>\n", svg->out);
    if (fclose(svg->out) != 0) fail("out of memory");
    spkv_bytes *bytes;
    check(spkv_bytes_create(svg->text, svg->size, &bytes, &last_error));
    save_file(bytes, path);
    free(svg->text);
}

/* Takes over `text`. */
static inline void label(const picture *svg, double x, double y, const char *attributes,
                         char *text) {
    fprintf(svg->out, "<text x='%.1f' y='%.1f' %s>", x, y, attributes);
    write_text(svg->out, text, AS_XML);
    fputs("</text>\n", svg->out);
    free(text);
}

static inline void line(const picture *svg, double x, double y, double to_x, double to_y,
                        const char *colour) {
    fprintf(svg->out, "<path d='M%.1f %.1fL%.1f %.1f' stroke='%s'/>\n", x, y, to_x, to_y, colour);
}

#endif
