//go:build linux && !go1.28 && !purego && !race

#include "go_asm.h"
#include "textflag.h"

// FIND leaves the tape in CX, the track in SI, the pass in DI, the tape's position
// in R8 and its count of words in BX. All is loaded before the clock is read, so
// that the two overlap.
#define FIND \
	CMPB  ·stampInAssembly(SB), $0 \
	JEQ   slow                     \
	MOVQ  (TLS), DX                \
	MOVQ  const_offsetGM(DX), BX   \
	MOVQ  const_offsetMP(BX), BX   \
	MOVL  const_offsetPID(BX), BX  \
	MOVQ  (AX), AX                 \
	TESTQ AX, AX                   \
	JZ    fail                     \
	CMPQ  BX, 8(AX)                \
	JAE   fail                     \
	MOVQ  (AX), AX                 \
	MOVQ  (AX)(BX*8), CX           \
	TESTQ CX, CX                   \
	JZ    fail                     \
	MOVQ  const_offsetGID(DX), DX  \
	CMPQ  DX, Tape_Goroutine(CX)   \
	JNE   fail                     \
	MOVQ  Tape_Track(CX), SI       \
	CMPQ  CX, Track_Tape(SI)       \
	JNE   fail                     \
	MOVQ  Track_Pass(SI), DI       \
	TESTQ DI, DI                   \
	JZ    fail                     \
	CMPQ  R9, Pass_Key(DI)         \
	JNE   fail                     \
	MOVQ  Tape_Written(CX), R8     \
	MOVL  R8, BX                   \
	CMPL  BX, $(const_TapeWords-1) \
	JAE   fail

// STAMP appends the head in R10, and makes R11 the depth.
#define STAMP \
	MOVQ    Tape_Time(CX), R9            \
	INCQ    R9                           \
	RDTSC                                \
	SHLQ    $32, DX                      \
	ORQ     DX, AX                       \
	CMPQ    AX, R9                       \
	CMOVQLT R9, AX                       \
	MOVQ    R10, Tape_Words(CX)(BX*8)    \
	MOVQ    AX, (Tape_Words+8)(CX)(BX*8) \
	MOVQ    AX, Tape_Time(CX)            \
	MOVQ    AX, Track_Time(SI)           \
	MOVQ    R11, Track_Depth(SI)         \
	ADDQ    $2, R8                       \
	MOVQ    R8, Tape_Written(CX)

TEXT ·StampEnter(SB), NOSPLIT|NOFRAME, $0-32
	MOVQ tapes+0(FP), AX
	MOVQ key+8(FP), R9
	MOVQ head+16(FP), R10
	FIND
	MOVQ Track_Depth(SI), R11
	INCQ R11
	MOVQ DI, ret+24(FP)
	STAMP
	RET
fail:
	MOVQ $0, ret+24(FP)
	RET
slow:
	JMP ·slowStampEnter(SB)

TEXT ·StampLeave(SB), NOSPLIT|NOFRAME, $0-32
	MOVQ tapes+0(FP), AX
	MOVQ key+8(FP), R9
	FIND
	CMPQ DI, pass+16(FP)
	JNE  fail
	XORL R10, R10
	MOVQ Track_Depth(SI), R11
	DECQ R11
	MOVQ DI, ret+24(FP)
	STAMP
	RET
fail:
	MOVQ $0, ret+24(FP)
	RET
slow:
	JMP ·slowStampLeave(SB)
