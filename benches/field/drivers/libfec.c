/* Encodes blocks with the Reed-Solomon code of digital television, damages and repairs them. `other` takes a shorter code. */
#include "field.h"
#include "fec.h"

static void transmit(void *code, int length, int parity, int symbols) {
    unsigned char block[255];
    CHECK(code);
    for (int round = 0; round < 600; round++) {
        for (int i = 0; i < length - parity; i++) block[i] = next_random() % symbols;
        encode_rs_char(code, block, block + length - parity);
        for (int errors = round % (parity / 2); errors; errors--) block[next_random() % length] ^= 1;
        mix(decode_rs_char(code, block, NULL, 0));
        mix(block[round % length]);
    }
    free_rs_char(code);
}

int main(int argc, char **argv) {
    if (start(argc, argv) == OTHER) transmit(init_rs_char(6, 0x43, 1, 1, 8, 0), 63, 8, 64);
    else transmit(init_rs_char(8, 0x11d, 0, 1, 16, 51), 204, 16, 256);
    return finish();
}
