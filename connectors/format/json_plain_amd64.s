//go:build !purego

#include "textflag.h"

// STOPS sets a bit of mask for each quote, backslash, control character or byte beyond ASCII among the 16 at
// source. The last two are the bytes that are less than a space when signed. It needs only SSE2, which every
// amd64 processor has.
#define STOPS(source, mask) \
	MOVOU    source, X3 \
	MOVO     X3, X4     \
	MOVO     X2, X5     \
	PCMPGTB  X3, X5     \
	PCMPEQB  X0, X3     \
	PCMPEQB  X1, X4     \
	POR      X4, X3     \
	POR      X5, X3     \
	PMOVMSKB X3, mask

DATA  repeated<>+0(SB)/8, $"\"\"\"\"\"\"\"\""
DATA  repeated<>+8(SB)/8, $"\"\"\"\"\"\"\"\""
DATA  repeated<>+16(SB)/8, $"\\\\\\\\\\\\\\\\"
DATA  repeated<>+24(SB)/8, $"\\\\\\\\\\\\\\\\"
DATA  repeated<>+32(SB)/8, $"        "
DATA  repeated<>+40(SB)/8, $"        "
GLOBL repeated<>(SB), RODATA|NOPTR, $48

// func plainLength(text []byte) int
TEXT ·plainLength(SB), NOSPLIT, $0-32
	MOVQ  text_base+0(FP), SI
	MOVQ  text_len+8(FP), DX
	MOVOU repeated<>+0(SB), X0
	MOVOU repeated<>+16(SB), X1
	MOVOU repeated<>+32(SB), X2
	MOVQ  $-32, AX
	SUBQ  $32, DX

next:
	ADDQ $32, AX
	CMPQ AX, DX
	JGT  done
	STOPS(0(SI)(AX*1), BX)
	STOPS(16(SI)(AX*1), CX)
	SHLL $16, CX
	ORL  CX, BX
	JZ   next
	TZCNTL BX, BX // runs as BSF where it is missing, with the same result
	ADDQ BX, AX

done:
	MOVQ AX, ret+24(FP)
	RET
