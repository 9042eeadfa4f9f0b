//! Runs a constant eBPF program on each of many IPv4 packets. `other` runs a program that training never saw.
mod field;

use field::{Field, Run};
use rbpf::ebpf::*;

const fn op(code: u8, dst: u8, src: u8, offset: i16, immediate: i32) -> [u8; INSN_SIZE] {
    let (offset, immediate) = (offset.to_le_bytes(), immediate.to_le_bytes());
    [code, src << 4 | dst, offset[0], offset[1], immediate[0], immediate[1], immediate[2], immediate[3]]
}

/// Sums the header as its checksum does, and mixes in the ports of TCP and UDP. r1 points to the packet.
const HASH_FLOW: &[[u8; INSN_SIZE]] = &[
    op(LD_B_REG, 2, 1, 0, 0),
    op(AND64_IMM, 2, 0, 0, 15),
    op(LSH64_IMM, 2, 0, 0, 2),
    op(ADD64_REG, 2, 1, 0, 0), // r2: the end of the header
    op(LD_B_REG, 4, 1, 9, 0),  // r4: the protocol
    op(MOV64_IMM, 0, 0, 0, 0),
    op(LD_H_REG, 3, 1, 0, 0), // for each 16-bit word
    op(ADD64_REG, 0, 3, 0, 0),
    op(ADD64_IMM, 1, 0, 0, 2),
    op(JLT_REG, 1, 2, -4, 0),
    op(MOV64_REG, 3, 0, 0, 0), // add the carries back
    op(RSH64_IMM, 3, 0, 0, 16),
    op(AND64_IMM, 0, 0, 0, 0xffff),
    op(ADD64_REG, 0, 3, 0, 0),
    op(JEQ_IMM, 4, 0, 1, 6),
    op(JNE_IMM, 4, 0, 3, 17),
    op(LD_W_REG, 3, 2, 0, 0), // both ports
    op(MUL32_IMM, 3, 0, 0, 0x0100_0193),
    op(XOR64_REG, 0, 3, 0, 0),
    op(EXIT, 0, 0, 0, 0),
];

/// Counts the printable bytes among the last 16, and multiplies by the time to live, kept on the stack.
const SCORE_TEXT: &[[u8; INSN_SIZE]] = &[
    op(LD_B_REG, 2, 1, 8, 0),
    op(ST_DW_REG, 10, 2, -8, 0),
    op(MOV32_IMM, 0, 0, 0, 0),
    op(MOV32_IMM, 2, 0, 0, 16),
    op(LD_B_REG, 3, 1, 63, 0), // for each byte, backwards
    op(SUB32_IMM, 3, 0, 0, 32),
    op(JGT_IMM32, 3, 0, 1, 94),
    op(ADD32_IMM, 0, 0, 0, 1),
    op(SUB64_IMM, 1, 0, 0, 1),
    op(SUB64_IMM, 2, 0, 0, 1),
    op(JSGT_IMM, 2, 0, -7, 0),
    op(LD_DW_REG, 2, 10, -8, 0),
    op(MUL64_REG, 0, 2, 0, 0),
    op(EXIT, 0, 0, 0, 0),
];

fn run_all(program: &[u8], packets: &mut [[u8; 64]], field: &mut Field) {
    let vm = rbpf::EbpfVmRaw::new(Some(program)).expect("the program is valid");
    for _ in 0..40 {
        for packet in packets.iter_mut() {
            field.mix(vm.execute_program(packet).expect("the program stays in bounds"));
        }
    }
}

fn main() {
    let mut field = Field::start();
    let mut packets = vec![[0u8; 64]; 1000];
    for packet in &mut packets {
        packet.fill_with(|| field.next_random() as u8);
        packet[0] = if field.next_random().is_multiple_of(8) { 0x47 } else { 0x45 };
        packet[9] = [6, 6, 17, 1][field.next_random() as usize % 4];
    }
    match field.run {
        Run::Other => run_all(SCORE_TEXT.as_flattened(), &mut packets, &mut field),
        _ => run_all(HASH_FLOW.as_flattened(), &mut packets, &mut field),
    }
    field.finish();
}
