/* Resamples telephone audio from 8 to 16 kHz. `other` goes from 48 to 44.1 kHz, at a higher quality. */
#include "field.h"
#include "speex/speex_resampler.h"

enum { FRAME = 160 };

static void resample(SpeexResamplerState *resampler) {
    float in[FRAME], out[2 * FRAME];
    CHECK(resampler);
    for (int frame = 0; frame < 1000; frame++) {
        spx_uint32_t taken = FRAME, made = 2 * FRAME;
        for (int i = 0; i < FRAME; i++) in[i] = next_random() % 2000;
        CHECK(!speex_resampler_process_float(resampler, 0, in, &taken, out, &made));
        mix((int64_t)out[made / 2] + made);
    }
    speex_resampler_destroy(resampler);
}

int main(int argc, char **argv) {
    if (start(argc, argv) == OTHER) resample(speex_resampler_init(1, 48000, 44100, 5, NULL));
    else resample(speex_resampler_init(1, 8000, 16000, 3, NULL));
    return finish();
}
