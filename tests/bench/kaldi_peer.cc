// Times Kaldi's features, likelihoods and EM sums on one thread, in 4 s clips.
// usage: kaldi_peer RATE FILTERS CEPSTRA < float32 samples. Prints nanoseconds per frame.
#include <chrono>
#include <iostream>
#include <vector>

#include "feat/feature-mfcc.h"
#include "gmm/mle-diag-gmm.h"

template <class Work> static void time_best(const char *name, double frames, Work work) {
    std::chrono::duration<double, std::nano> best = std::chrono::hours(1);
    for (int run = 0; run < 7; run++) {
        auto begin = std::chrono::steady_clock::now();
        work();
        best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - begin);
    }
    std::cout << name << '\t' << best.count() / frames << '\n';
}

int main(int, char **words) {
    using namespace kaldi;
    const int rate = std::stoi(words[1]), mixtures = 160;
    MfccOptions settings;
    settings.frame_opts.samp_freq = rate;
    settings.frame_opts.dither = 0;
    settings.mel_opts.num_bins = std::stoi(words[2]);
    settings.num_ceps = std::stoi(words[3]);
    Mfcc extractor(settings);

    std::vector<Vector<float>> clips;
    for (Vector<float> clip(4 * rate);
         std::cin.read((char *)clip.Data(), sizeof(float) * clip.Dim());)
        clips.push_back(clip);
    std::vector<Matrix<float>> rows(clips.size());
    const double frames = clips.size() * NumFrames(4 * rate, settings.frame_opts);
    time_best("features", frames, [&] {
        for (size_t i = 0; i < clips.size(); i++) extractor.Compute(clips[i], 1, &rows[i]);
    });

    // Broad Gaussians on scattered frames, so that no density is denormal.
    DiagGmm ubm(mixtures, settings.num_ceps);
    Vector<float> precisions(settings.num_ceps);
    precisions.Set(0.005);
    for (int w = 0; w < mixtures; w++) {
        ubm.SetComponentInvVar(w, precisions);
        ubm.SetComponentMean(w, rows[w % rows.size()].Row(2 * w));
        ubm.SetComponentWeight(w, 1.0 / mixtures);
    }
    ubm.ComputeGconsts();
    Matrix<float> densities;
    volatile float sink;
    time_best("likelihood", frames, [&] {
        for (const auto &clip : rows) {
            ubm.LogLikelihoods(clip, &densities);
            for (int t = 0; t < clip.NumRows(); t++) sink = densities.Row(t).LogSumExp();
        }
    });
    AccumDiagGmm sums(ubm, kGmmAll);
    time_best("em-pass", frames, [&] {
        for (const auto &clip : rows)
            for (int t = 0; t < clip.NumRows(); t++) sums.AccumulateFromDiag(ubm, clip.Row(t), 1);
    });
}
