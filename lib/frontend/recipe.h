/* Mel powers exactly as another toolkit computes them, for a network that was trained on those. */
#ifndef SPKV_FRONTEND_RECIPE_H
#define SPKV_FRONTEND_RECIPE_H

#include "frontend/settings.h"

typedef struct recipe_analyser recipe_analyser;

/* Keeps nothing of `recipe`. NULL if memory is short. */
recipe_analyser *spkv_recipe_create(const feature_recipe *recipe, int filters, int rate,
                                    const kernel_set *kernels);
void spkv_recipe_free(recipe_analyser *analyser);
/* How many samples are read before and after those of the frames. */
int spkv_recipe_margin(const recipe_analyser *analyser);
/* Makes a batch of powers for `count` frames from `first` on. samples[0] is sample `origin` of the
 * audio, where the first of them starts. */
void spkv_recipe_run(recipe_analyser *analyser, const float *samples, uint64_t origin,
                     uint64_t first, int count, float *batch);

#endif
