//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The bytes of the eight words that start at consecutive positions.
DATA words<>+0(SB)/8, $0x0403020103020100
DATA words<>+8(SB)/8, $0x0605040305040302
DATA words<>+16(SB)/8, $0x0807060507060504
DATA words<>+24(SB)/8, $0x0a09080709080706
GLOBL words<>(SB), RODATA|NOPTR, $32

DATA lanes<>+0(SB)/8, $0x0706050403020100
GLOBL lanes<>(SB), RODATA|NOPTR, $8

#define BROADCAST(value, x, y) \
	MOVQ         value, AX; \
	VMOVD        AX, x;     \
	VPBROADCASTD x, y

#define SLOT (finder_wideState+wideState_slot)
#define ENTRY (finder_wideState+wideState_entry)
#define DISPLACED (finder_wideState+wideState_displaced)
#define HASHED (finder_wideState+wideState_hashed)
#define ENTERED (finder_wideState+wideState_entered)

#define SYNTAX(field) (Encoder_syntax+field)(R13)
#define LITERALS(field) (Encoder_literals+field)(R13)(DX*4)
#define MATCH(field) (Encoder_matches+field)(R13)(CX*1)

// ENTER1 puts position R11+offset/4 in the table of the finder at R10, and keeps what was there.
#define ENTER1(offset) \
	MOVL (SLOT+offset)(R10)(R11*4), BX;  \
	MOVL (ENTRY+offset)(R10)(R11*4), CX; \
	MOVL finder_table(R10)(BX*4), DX;   \
	MOVL CX, finder_table(R10)(BX*4);   \
	MOVL DX, (DISPLACED+offset)(R10)(R11*4)

#define ENTER4(offset) ENTER1(offset); ENTER1(offset+4); ENTER1(offset+8); ENTER1(offset+12)
#define ENTER ENTER4(0); ENTER4(16); ADDQ $const_wideStep, R11

// FOUND loads R15 with at least 57 bits of found, from position R9 on.
#define FOUND \
	MOVQ  R9, DX; \
	SHRQ  $3, DX; \
	MOVL  R9, CX; \
	ANDL  $7, CX; \
	SHRXQ CX, finder_found(R10)(DX*1), R15

// func startLookUp(f *finder, src []byte, base, n, shift int)
TEXT ·startLookUp(SB), NOSPLIT, $0-56
	MOVQ      f+0(FP), DI
	MOVQ      src_base+8(FP), SI
	ADDQ      base+32(FP), SI
	MOVQ      n+40(FP), R8
	MOVQ      R8, HASHED(DI)
	MOVQ      $0, ENTERED(DI)
	VMOVDQU   words<>(SB), Y8
	BROADCAST($const_hashPrime, X9, Y9)
	BROADCAST(shift+48(FP), X10, Y10)
	BROADCAST($8, X11, Y11)
	BROADCAST(base+32(FP), X12, Y12)
	VPMOVZXBD lanes<>(SB), Y0
	VPADDD    Y0, Y12, Y12
	VPCMPEQD  Y14, Y14, Y14
	VPSUBB    Y14, Y8, Y7
	BROADCAST($const_hashPrime2, X6, Y6)
	XORL      AX, AX

hash:
	VBROADCASTI128 (SI)(AX*1), Y0
	VPSHUFB        Y7, Y0, Y1
	VPSHUFB        Y8, Y0, Y0
	VPMULLD        Y6, Y1, Y1
	VPMULLD        Y9, Y0, Y0
	VPADDD         Y1, Y0, Y0
	VPSRLVD        Y10, Y0, Y1
	VPSLLD         $const_maxTableBits, Y0, Y0
	VPADDD         Y12, Y0, Y0
	VPADDD         Y11, Y12, Y12
	VMOVDQU        Y1, SLOT(DI)(AX*4)
	VMOVDQU        Y0, ENTRY(DI)(AX*4)
	ADDQ           $8, AX
	CMPQ           AX, R8
	JLT            hash
	VZEROUPPER
	RET

// func finishLookUp(f *finder)
TEXT ·finishLookUp(SB), NOSPLIT, $0-8
	MOVQ f+0(FP), R10
	MOVQ HASHED(R10), R8
	MOVQ ENTERED(R10), R11

enter:
	CMPQ R11, R8
	JGE  entered
	ENTER
	JMP  enter

entered:
	MOVQ     R11, ENTERED(R10)
	BROADCAST($(const_MaxDistance-1), X13, Y13)
	VPCMPEQD Y14, Y14, Y14
	XORL     AX, AX
	LEAQ     finder_found(R10), BX

compare:
	VPADDD    ENTRY(R10)(AX*4), Y14, Y0
	VPSUBD    DISPLACED(R10)(AX*4), Y0, Y0
	VMOVDQU   Y0, finder_back(R10)(AX*4)
	VPMINUD   Y13, Y0, Y1
	VPCMPEQD  Y1, Y0, Y0
	VMOVMSKPS Y0, CX
	MOVB      CX, (BX)
	INCQ      BX
	ADDQ      $8, AX
	CMPQ      AX, R8
	JLT       compare
	VZEROUPPER
	RET

// func encodeTokens(f *finder, out, src []byte, base, n, anchor, i int, e *Encoder) (written, newAnchor, newI int)
//
// SI   start of the window      DI   position in out      R10  f
// R8   anchor, from SI          R9   i                    R11  positions entered
// R12  start of src             R13  e                    R14  e.syntax.LowBits
// BX   distance less one        CX   length               DX   number of literals
// R15  the bits of found from i on that are at hand, which saves waiting for a load
TEXT ·encodeTokens(SB), NOSPLIT, $0-120
	MOVQ f+0(FP), R10
	MOVQ out_base+8(FP), DI
	MOVQ src_base+32(FP), R12
	MOVQ base+56(FP), SI
	MOVQ ENTERED(R10), R11
	MOVQ anchor+72(FP), R8
	MOVQ i+80(FP), R9
	SUBQ SI, R8
	ADDQ R12, SI
	MOVQ e+88(FP), R13
	MOVQ SYNTAX(Syntax_LowBits), R14
	XORL R15, R15
	PCALIGN $64

token:
	CMPQ R11, HASHED(R10)
	JGE  search
	ENTER

search:
	TZCNTQ R15, AX
	JCS    searchOn

candidate:
	ADDQ AX, R9
	FOUND

	MOVL      finder_back(R10)(R9*4), BX
	LEAQ      -1(SI)(R9*1), AX
	SUBQ      BX, AX
	CMPQ      AX, R12
	JLT       done
	VMOVDQU   (SI)(R9*1), Y0
	VPCMPEQB  (AX), Y0, Y0
	VPMOVMSKB Y0, CX
	INCL      CX
	JZ        longMatch
	TZCNTL    CX, CX
	CMPL      CX, $const_minMatch
	JCS       done
	SHRXQ     CX, R15, R15

literals:
	MOVQ    R9, DX
	SUBQ    R8, DX
	CMPQ    DX, $const_longestLiterals
	JHI     done
	MOVBLZX LITERALS(literalCode_patch), AX
	ORB     AX, -2(DI)
	MOVL    LITERALS(literalCode_header), AX
	MOVL    AX, (DI)
	MOVBLZX LITERALS(literalCode_size), AX
	ADDQ    AX, DI
	VMOVDQU (SI)(R8*1), Y0
	VMOVDQU Y0, (DI)
	CMPL    DX, $32
	JHI     longLiterals

match:
	ADDQ  DX, DI
	ADDQ  CX, R9
	MOVQ  R9, R8
	LEAL  2(CX*4), CX
	CMPL  BX, SYNTAX(Syntax_Near)
	SBBL  $0, CX
	CMPL  BX, SYNTAX(Syntax_Mid)
	SBBL  $0, CX
	SHLL  $4, CX
	MOVL  SYNTAX(Syntax_Bias), AX
	ADDL  BX, AX
	SHRXL R14, AX, AX
	IMULL MATCH(matchCode_highStep), AX
	IMULL MATCH(matchCode_step), BX
	ADDL  MATCH(matchCode_base), AX
	ADDL  BX, AX
	MOVL  AX, (DI)
	MOVL  MATCH(matchCode_size), AX
	ADDQ  AX, DI
	JMP   token

searchOn:
	CMPQ   R9, n+64(FP)
	JGE    done
	FOUND
	TZCNTQ R15, AX
	JCC    candidate
	ADDQ   $56, R9
	JMP    token

longMatch:
	LEAQ (SI)(R9*1), R15

matchChunk:
	ADDL      $32, CX
	CMPL      CX, SYNTAX(Syntax_LongestMatch)
	JHI       done
	VMOVDQU   (R15)(CX*1), Y0
	VPCMPEQB  (AX)(CX*1), Y0, Y0
	VPMOVMSKB Y0, DX
	INCL      DX
	JZ        matchChunk
	TZCNTL    DX, DX
	ADDL      DX, CX
	CMPL      CX, SYNTAX(Syntax_LongestMatch)
	JHI       done
	XORL      R15, R15
	JMP       literals

longLiterals:
	LEAQ (SI)(R8*1), R15
	MOVL $32, AX

literalChunk:
	VMOVDQU (R15)(AX*1), Y0
	VMOVDQU Y0, (DI)(AX*1)
	ADDL    $32, AX
	CMPL    AX, DX
	JCS     literalChunk
	XORL    R15, R15
	JMP     match

done:
	MOVQ R11, ENTERED(R10)
	SUBQ out_base+8(FP), DI
	ADDQ base+56(FP), R8
	MOVQ DI, written+96(FP)
	MOVQ R8, newAnchor+104(FP)
	MOVQ R9, newI+112(FP)
	VZEROUPPER
	RET
