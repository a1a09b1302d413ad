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

// The Ps that a gate can admit each have an entry of 16 bytes to jump to. That makes a
// store's address a predicted branch, where indexing would make it wait for four
// loads. It halves the cost where speculative store bypass is disabled, as it is
// on many virtual machines.
#define FOR4(p) ENTRY(p); ENTRY(p+1); ENTRY(p+2); ENTRY(p+3)
#define FOR16(p) FOR4(p); FOR4(p+4); FOR4(p+8); FOR4(p+12)
#define FOR64(p) FOR16(p); FOR16(p+16); FOR16(p+32); FOR16(p+48)
#define FOR256(p) FOR64(p); FOR64(p+64); FOR64(p+128); FOR64(p+192)
#define ENTRIES FOR256(0); FOR256(256); FOR256(512); FOR256(768); RET
#define DISPATCH(entries) \
	SHLL $4, BX          \
	LEAQ entries(SB), SI \
	ADDQ BX, SI          \
	JMP  SI

#define ENTRY(p) ADDQ DX, ((p)<<const_pageShift)(CX); RET; PCALIGN $16
TEXT adds<>(SB), NOSPLIT|NOFRAME, $0-16
	ENTRIES
#undef ENTRY

#define ENTRY(p) MOVQ ((p)*8)(CX), CX; JMP appendTo<>(SB); PCALIGN $16
TEXT appends<>(SB), NOSPLIT|NOFRAME, $0-16
	ENTRIES

TEXT ·Add(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ  c+0(FP), AX
	MOVQ  n+8(FP), DX
	ENTER
	TESTQ DX, DX
	JS    slow
	DISPATCH(adds<>)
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
	MOVSD x+8(FP), X0
	DISPATCH(appends<>)
done:
	RET
slow:
	JMP ·slowAppend(SB)

// appendTo finishes Append, with the P's buffer in CX and the value in X0.
TEXT appendTo<>(SB), NOSPLIT|NOFRAME, $0-16
	TESTQ CX, CX
	JZ    slow
	MOVL  buffer_length(CX), BX
	CMPL  BX, buffer_capacity(CX)
	JAE   slow
	MOVSD X0, buffer__size(CX)(BX*8)
	INCL  BX
	MOVL  BX, buffer_length(CX)
	RET
slow:
	JMP ·slowAppend(SB)

TEXT ·cycles(SB), NOSPLIT|NOFRAME, $0-8
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, ret+0(FP)
	RET
