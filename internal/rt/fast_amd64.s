//go:build linux && (amd64 || arm64) && !go1.28 && !purego && !race

#include "go_asm.h"
#include "textflag.h"

// ENTER leaves the current P's number in BX and the base of AX's storage in CX.
// It jumps to done if AX is nil, and to slow if the gate is shut to this P.
#define ENTER \
	TESTQ AX, AX                  \
	JZ    done                    \
	MOVQ  (TLS), BX               \
	MOVQ  const_offsetGM(BX), BX  \
	MOVQ  const_offsetMP(BX), BX  \
	MOVL  const_offsetPID(BX), BX \
	CMPL  BX, door_gate(AX)       \
	JAE   slow                    \
	MOVQ  door_base(AX), CX

// adds has an entry of 8 bytes for each of the first 256 Ps. Jumping to it makes
// the store's address a predicted branch, where indexing would make it wait for
// four loads. That halves the cost where speculative store bypass is disabled,
// as it is on many virtual machines.
#define ADD1(p) ADDQ DX, ((p)<<const_pageShift)(CX); RET; PCALIGN $8
#define ADD4(p) ADD1(p); ADD1(p+1); ADD1(p+2); ADD1(p+3)
#define ADD16(p) ADD4(p); ADD4(p+4); ADD4(p+8); ADD4(p+12)
#define ADD64(p) ADD16(p); ADD16(p+16); ADD16(p+32); ADD16(p+48)
TEXT adds<>(SB), NOSPLIT|NOFRAME, $0-16
	ADD64(0); ADD64(64); ADD64(128); ADD64(192)
	RET

TEXT ·Add(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ  c+0(FP), AX
	MOVQ  n+8(FP), DX
	ENTER
	TESTQ DX, DX
	JS    slow
	CMPL  BX, $256
	JAE   indexed
	LEAQ  adds<>(SB), SI
	LEAQ  (SI)(BX*8), SI
	JMP   SI
indexed:
	SHLQ  $const_pageShift, BX
	ADDQ  DX, (CX)(BX*1)
done:
	RET
slow:
	JMP ·slowAdd(SB)

TEXT ·AddFloat(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ  c+0(FP), AX
	ENTER
	MOVQ  $const_infinityBits, DX
	CMPQ  x+8(FP), DX
	JAE   slow
	SHLQ  $const_pageShift, BX
	MOVSD x+8(FP), X0
	ADDSD (CX)(BX*1), X0
	MOVSD X0, (CX)(BX*1)
done:
	RET
slow:
	JMP ·slowAddFloat(SB)

TEXT ·Append(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ  b+0(FP), AX
	ENTER
	MOVQ  (CX)(BX*8), CX
	TESTQ CX, CX
	JZ    slow
	MOVL  buffer_length(CX), BX
	CMPL  BX, buffer_capacity(CX)
	JAE   slow
	MOVSD x+8(FP), X0
	MOVSD X0, buffer__size(CX)(BX*8)
	INCL  BX
	MOVL  BX, buffer_length(CX)
done:
	RET
slow:
	JMP ·slowAppend(SB)

TEXT ·getg(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·cycles(SB), NOSPLIT|NOFRAME, $0-8
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, ret+0(FP)
	RET
