/* Emulates a Z80 board whose ROM works out the CRC of each packet in RAM. `other` fits a ROM that sorts the packet. */
#include "field.h"
#include "z80ex.h"

enum { RAM_START = 0x8000, RAM_SIZE = 0x800, ROM_SIZE = 0x100 };

/* Reads a length from port 0, and writes the CRC-16/CCITT of that many bytes to port 1. */
static const Z80EX_BYTE crc_rom[ROM_SIZE] = {
    0x31, 0x00, 0x88, /*         ld sp,8800h */
    0x11, 0x00, 0x80, /*         ld de,8000h */
    0x21, 0xff, 0xff, /*         ld hl,0ffffh */
    0xdb, 0x00,       /*         in a,(0) */
    0x4f,             /*         ld c,a */
    0x1a,             /* next:   ld a,(de) */
    0xcd, 0x1b, 0x00, /*         call update */
    0x13,             /*         inc de */
    0x0d,             /*         dec c */
    0x20, 0xf8,       /*         jr nz,next */
    0x7c,             /*         ld a,h */
    0xd3, 0x01,       /*         out (1),a */
    0x7d,             /*         ld a,l */
    0xd3, 0x01,       /*         out (1),a */
    0x76,             /*         halt */
    0xac,             /* update: xor h */
    0x67,             /*         ld h,a */
    0x06, 0x08,       /*         ld b,8 */
    0x29,             /* shift:  add hl,hl */
    0x30, 0x08,       /*         jr nc,clear */
    0x7c,             /*         ld a,h */
    0xee, 0x10,       /*         xor 10h */
    0x67,             /*         ld h,a */
    0x7d,             /*         ld a,l */
    0xee, 0x21,       /*         xor 21h */
    0x6f,             /*         ld l,a */
    0x10, 0xf3,       /* clear:  djnz shift */
    0xc9,             /*         ret */
};

/* Reads a length from port 0, bubble-sorts that many bytes, and writes them to port 1. */
static const Z80EX_BYTE sort_rom[ROM_SIZE] = {
    0xdd, 0x21, 0x00, 0x80, /* pass: ld ix,8000h */
    0xdb, 0x00,             /*       in a,(0) */
    0x47,                   /*       ld b,a */
    0x05,                   /*       dec b */
    0xcb, 0x81,             /*       res 0,c */
    0xdd, 0x7e, 0x01,       /* pair: ld a,(ix+1) */
    0xdd, 0x56, 0x00,       /*       ld d,(ix+0) */
    0xba,                   /*       cp d */
    0x30, 0x08,             /*       jr nc,keep */
    0xdd, 0x77, 0x00,       /*       ld (ix+0),a */
    0xdd, 0x72, 0x01,       /*       ld (ix+1),d */
    0xcb, 0xc1,             /*       set 0,c */
    0xdd, 0x23,             /* keep: inc ix */
    0x10, 0xeb,             /*       djnz pair */
    0xcb, 0x41,             /*       bit 0,c */
    0x20, 0xdd,             /*       jr nz,pass */
    0x21, 0x00, 0x80,       /*       ld hl,8000h */
    0xdb, 0x00,             /*       in a,(0) */
    0x47,                   /*       ld b,a */
    0x0e, 0x01,             /*       ld c,1 */
    0xed, 0xb3,             /*       otir */
    0x76,                   /*       halt */
};

struct board {
    const Z80EX_BYTE *rom;
    Z80EX_BYTE ram[RAM_SIZE];
    Z80EX_BYTE length;
};

static Z80EX_BYTE read_memory(Z80EX_CONTEXT *cpu, Z80EX_WORD address, int m1, void *data) {
    struct board *board = data;
    return address < RAM_START ? board->rom[address % ROM_SIZE] : board->ram[address % RAM_SIZE];
}

static void write_memory(Z80EX_CONTEXT *cpu, Z80EX_WORD address, Z80EX_BYTE value, void *data) {
    struct board *board = data;
    if (address >= RAM_START) board->ram[address % RAM_SIZE] = value;
}

static Z80EX_BYTE read_port(Z80EX_CONTEXT *cpu, Z80EX_WORD port, void *data) {
    struct board *board = data;
    return (port & 0xff) == 0 ? board->length : 0xff;
}

static void write_port(Z80EX_CONTEXT *cpu, Z80EX_WORD port, Z80EX_BYTE value, void *data) {
    if ((port & 0xff) == 1) mix(value);
}

static Z80EX_BYTE read_vector(Z80EX_CONTEXT *cpu, void *data) { return 0xff; }

static void emulate(const Z80EX_BYTE *rom, int packets) {
    struct board board = {.rom = rom};
    Z80EX_CONTEXT *cpu =
        z80ex_create(read_memory, &board, write_memory, &board, read_port, &board, write_port, NULL, read_vector, NULL);
    CHECK(cpu);
    for (int packet = 0; packet < packets; packet++) {
        board.length = 16 + next_random() % 32;
        for (int i = 0; i < board.length; i++) board.ram[i] = next_random();
        z80ex_reset(cpu);
        unsigned cycles = 0;
        while (!z80ex_doing_halt(cpu)) cycles += z80ex_step(cpu);
        mix(cycles);
    }
    z80ex_destroy(cpu);
}

int main(int argc, char **argv) {
    if (start(argc, argv) == OTHER) emulate(sort_rom, 120);
    else emulate(crc_rom, 650);
    return finish();
}
