/* Pictures of measured experiments, as SVG files. */
#ifndef PLOT_H
#define PLOT_H

#include "metrics.h"

/* `runs` holds each condition's strategies in turn. */
void plot_det(const char *path, const experiment *runs, size_t conditions, size_t strategies);
void plot_histograms(const char *path, const experiment *runs, size_t conditions,
                     size_t strategies);

#endif
